"""From the estimate to a velocity, and the decision to rest. Nothing here has the field's units.

1. A robot waits until the slope is clear: until noise alone would rarely give one as large.
2. It follows a clear slope at `max_speed`, and slows to half of that as the slope fades.
3. It keeps its heading where the slope is lost, for a limited way, to see whether it turns round.
   If it does not, the robot stops. Once it knows the slope there to be small, it goes as far
   again. If that shows nothing either, it says that there is no signal.
4. Each turn halves its speed, as in Kesten's rule, so that no lag can make it mill for ever.
5. In a bracket it rests when the slope has gone. It is settled once the slope is known to be
   small, or to put the peak within two safety distances. It wakes when the slope is clear and no
   longer small.
6. It never moves on an estimate that no living sensor supports.

With `gain`, the velocity is `gain` times the estimate instead, but for rules 3, 5 and 6.
"""

import math

from scipy.special import chdtri

from coop_direction.motion.guidance.peak import Peak
from coop_direction.motion.guidance.slope import BEYOND_DOUBT, Agreement, Slope, uphill
from coop_direction.motion.parameters import MotionParameters
from coop_direction.motion.safety.barriers import STILL, dot, limited, plus, scaled
from coop_direction.motion.safety.guard import View
from coop_direction.motion.states import State
from coop_direction.motion.steering import Surroundings
from coop_direction.network.pose import Point

FALSE_SLOPE = 3e-3
"""The chance that noise alone passes for a clear slope, at one look."""

FALSE_HINT = 0.04
"""The same for a likely slope, which is acted on only with other evidence."""

# Shares of the strongest slope. Near a Gaussian's peak, 0.1 is 6% of its width.
_FADING = 0.35  # below this the robot slows down
_BOUND = 0.25  # `settled` claims that the slope is below this
_SMALL = 0.15  # below this a robot with a `gain` goes on to look past the peak
_WAKING = 0.10
_GONE = 0.04  # below this no slope is clear
_RESTING = _GONE / 2  # A slope that shows the peak to lie behind is never one to rest on.

_MARGIN = 2.5  # deviations by which the slope must be within the bound
_GUESS = 1.5  # deviations that are worth a step after a long wait: a stated error never shrinks
_PASSING_PACE = 0.5  # of max_speed
_LEAST_PACE = 1 / 32
_BLIND_SHARE = 0.2  # of the way so far that a robot goes on without a clear slope, or a radius


class Search:
    """`in_field` is true while the slope has faded on the way, and while a bracket holds."""

    def __init__(self, parameters: MotionParameters) -> None:
        self._limits = limits = parameters
        axes = min(limits.dimensions, 3 if limits.flies else 2)
        self._deviations = math.sqrt(chdtri(axes, FALSE_SLOPE))
        self._fewer_deviations = math.sqrt(chdtri(axes, FALSE_HINT))
        self._dwell = max(1.5, 10 / limits.rate)  # seconds
        self.peak = Peak(limits)
        self.state = State.LISTENING
        self._velocity, self._speed = STILL, 0.0
        self._pace = 1.0
        self._patience = 0.0  # seconds after which a leg that has not turned speeds up again
        self._leg_time = self._rest_time = self._calm_time = 0.0
        self._blind, self._faded = math.inf, 0.0  # metres
        self._agreement = Agreement(limits.radius)
        self._rested_on = STILL
        self._disputed_since = math.inf
        self.in_field = self._one_more_look = False

    def step(self, around: Surroundings, view: View, stalled: bool) -> Point:
        """The velocity that the estimate asks for. `stalled` says that the last got nowhere."""
        now, own, peak = around.now, around.pose[:3], self.peak
        elapsed = 0.0 if view.halted else view.elapsed
        step = self._speed * elapsed
        peak.move(now, own, step, view.peers)
        slope = uphill(around, self._limits)
        if slope is None or not around.live:
            self.state = State.LISTENING if slope is None else State.NO_SIGNAL
            self._speed = self._rest_time = 0.0
            return STILL
        threshold = max(self._deviations * slope.noise, _GONE * peak.strongest)
        clear = slope.size > threshold
        under_way = peak.leg > self._limits.radius / 2
        holds = clear or (under_way and self._likely(slope))
        peak.hold(slope.size - slope.noise if holds else 0.0, view.elapsed / self._dwell)
        self._review_dispute(now, slope, around.disputed)
        if clear and not peak.cornered:
            direction = scaled(slope.vector, 1 / slope.size)
            if peak.see(now, own, direction, slope.size - slope.noise, step):
                self._slow_down()
        self._count(slope, clear, around.disputed, stalled, view)
        lost = peak.proven > 0 and not (self._likely(slope) and slope.size > peak.proven / 2)
        self.in_field = peak.bracketed or (lost and under_way)
        if self._goes(now, slope, clear, stalled):
            velocity = self._go(slope, clear, threshold, elapsed)
        else:
            velocity = self._rest(slope, around, view.elapsed)
        self._velocity, self._speed = velocity, math.hypot(*velocity)
        return velocity

    def plain(self, around: Surroundings) -> Point:
        """`gain` times the estimate."""
        slope = uphill(around, self._limits)
        return self._times_gain(slope) if slope else STILL

    def _times_gain(self, slope: Slope) -> Point:
        return limited(scaled(slope.vector, self._limits.gain or 0.0), self._limits.max_speed)

    def _review_dispute(self, now: float, slope: Slope, disputed: bool) -> None:
        """Sensors that contradict each other make turns anywhere, by their sum's noise."""
        peak = self.peak
        if disputed:
            self._disputed_since = min(self._disputed_since, now)
            return
        steep = slope.size > max(peak.strongest / 2, 2 * slope.error)
        if steep and peak.turned_since(self._disputed_since):
            peak.forget(now)
            self._pace = 1.0
        self._disputed_since = math.inf

    def _slow_down(self) -> None:
        self._pace = max(self._pace / 2, _LEAST_PACE)
        longest = max(self._patience, 2 * self._leg_time) if self.peak.turns > 1 else 0.0
        crossing = self._limits.radius / (_PASSING_PACE * self._limits.max_speed)
        self._patience = max(4 * self._dwell, crossing, longest)
        self._leg_time = self._faded = 0.0

    def _count(self, slope: Slope, clear: bool, disputed: bool, stalled: bool, view: View) -> None:
        """Add a step to the ways gone without a clear slope and without a steep one."""
        peak, step = self.peak, math.hypot(*view.velocity) * view.elapsed
        onward = self._likely(slope) and dot(slope.vector, self._velocity) > 0
        if clear or onward or (not self._speed and self._others_set_off(slope, view)):
            self._blind = 0.0
        elif self._one_more_look and self._rest_time and _is_within(slope, _BOUND * peak.proven):
            self._blind, self._one_more_look = 0.0, False  # It may have stopped at the very peak.
        self._one_more_look = not peak.bracketed and (
            self._one_more_look or (clear and not self.in_field)
        )
        self._blind += self._speed * view.elapsed if stalled else step
        fading = slope.size < _FADING * peak.strongest and not peak.bracketed
        self._agreement.note(slope, disputed, fading, clear, view)
        self._faded = self._faded + step if fading else 0.0
        long_way = self._faded > max(2 * self._limits.radius, peak.leg / 2)
        if fading and (
            long_way or (not self._speed and slope.size > self._deviations * slope.error)
        ):
            peak.strongest, self._faded = slope.size, 0.0  # This is no peak but a gentler hill.

    def _likely(self, slope: Slope) -> bool:
        return slope.size > self._fewer_deviations * slope.noise

    def _others_set_off(self, slope: Slope, view: View) -> bool:
        """A slope that is clear to a neighbour and likely here, so that the swarm starts as one."""
        if self.peak.bracketed or not self._likely(slope):
            return False
        return any(
            dot(peer.share.velocity, slope.vector) > slope.size * peer.share.max_speed / 4
            for peer in view.peers
        )

    def _goes(self, now: float, slope: Slope, clear: bool, stalled: bool) -> bool:
        peak, radius = self.peak, self._limits.radius
        if peak.cornered:
            return self._escaped(now, slope)
        if self._agreement.too_far:
            return False
        if not peak.bracketed:
            return self._blind <= max(radius, _BLIND_SHARE * peak.leg)
        # So near a peak a wrong step costs little, until the robot has settled.
        waited = self._rest_time > max(self._patience, 4 * self._dwell)
        hinted = self._likely(slope) or (waited and slope.size > _GUESS * slope.noise)
        large = slope.size > _WAKING * peak.strongest
        if clear and large:
            return True
        if self.state is not State.SETTLED and (clear or (hinted and large)):
            return True
        ahead = dot(slope.vector, self._velocity) / self._speed if self._speed else 0.0
        return not stalled and ahead > max(_RESTING * peak.strongest, slope.noise)

    def _escaped(self, now: float, slope: Slope) -> bool:
        """At a sharp peak the slope never fades. Look again when it changes, or after a while."""
        if self._rest_time < 3 * self._dwell:
            self._rested_on = slope.vector
        change = math.dist(slope.vector, self._rested_on)
        changed = change > max(2 * self._deviations * slope.noise, self.peak.strongest / 2)
        steep = slope.size > self.peak.strongest / 2
        if changed or (steep and self._rest_time > 40 * self._dwell):
            self.peak.escape(now)
        return not self.peak.cornered

    def _go(self, slope: Slope, clear: bool, threshold: float, elapsed: float) -> Point:
        peak, limits = self.peak, self._limits
        following = clear or peak.bracketed or slope.size > _FADING * peak.strongest
        self.state = State.FOLLOWING if following else State.SEARCHING
        if self._rest_time > 2 * self._patience:  # The source has moved.
            self._pace, self._leg_time = max(self._pace, _PASSING_PACE), 0.0
        self._rest_time, self._leg_time = 0.0, self._leg_time + elapsed
        if self._leg_time > self._patience:
            self._pace = min(self._pace * 2 ** (elapsed / (2 * self._dwell)), 1.0)
        top = limits.max_speed
        if limits.gain is not None:
            if peak.bracketed or slope.size >= _SMALL * peak.strongest:
                return self._times_gain(slope)
            top = min(top, limits.gain * peak.strongest)
        steepness = slope.size / (_FADING * peak.strongest) if peak.strongest else 1.0
        speed = top * min(self._pace, max(steepness, _PASSING_PACE))
        way = slope.vector
        if not (clear or peak.bracketed):
            way = plus(way, peak.heading, threshold)
        return scaled(way, speed / size) if (size := math.hypot(*way)) else STILL

    def _rest(self, slope: Slope, around: Surroundings, elapsed: float) -> Point:
        peak = self.peak
        self._calm_time = (
            self._calm_time + elapsed
            if self._rest_time and self._at_peak(slope, around.pose[:3])
            else 0.0
        )
        self._rest_time += elapsed
        # A long way back suggests a slow estimate, which needs as long to show where it stopped.
        dwell = max(self._dwell, self._leg_time / 4 if peak.turns else 0.0)
        agreement = self._agreement
        # Opposed sensors, whose sum is all the slope there ever was, turn anywhere.
        cancelled = agreement.cancelled > self._dwell / 2 or agreement.spread > 4 * peak.strongest
        if around.disputed or agreement.too_far or cancelled:
            self.state = State.SENSORS_DISAGREE
        elif self._calm_time >= self._dwell and self._rest_time >= dwell:
            self.state = State.SETTLED
        elif peak.bracketed or self._rest_time < 3 * self._dwell:
            self.state = State.LISTENING
        else:
            self.state = State.NO_SIGNAL
        return STILL if peak.strongest else self._times_gain(slope)

    def _at_peak(self, slope: Slope, own: Point) -> bool:
        peak = self.peak
        sharp = min(peak.slope_within(own, 2 * self._limits.safety_distance), peak.proven / 2)
        limit = max(_BOUND * peak.proven, sharp)
        if self.state is State.SETTLED:
            limit *= _FADING / _BOUND
        # Noise turns round too, so turns alone count only for a slope that was far above it.
        cornered = peak.cornered and slope.known and peak.proven > BEYOND_DOUBT * slope.noise
        return peak.bracketed and (cornered or _is_within(slope, limit))


def _is_within(slope: Slope, limit: float) -> bool:
    return slope.size + _MARGIN * slope.noise <= limit
