"""Where the source is, by samples that were kept: in a table, a run record or a bag."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from coop_direction.errors import InputError
from coop_direction.report.recordings import find_recording, recorded_samples
from coop_direction.survey.gas.locate import locate_gas, rises_of
from coop_direction.survey.locate import Survey, locate
from coop_direction.survey.samples import Finding, Floats, Samples
from coop_direction.world.coordinates import Datum, in_degrees
from coop_direction.world.sample_log import SampleLog
from coop_direction.world.sample_table import read_sample_table


@dataclass(frozen=True)
class Location:
    """`finding` is always the best place, and `found` says whether it is a claim."""

    survey: Survey
    samples: Samples  # those that were used
    datum: Datum | None
    notes: tuple[str, ...]
    gas: bool = False  # whether the map is of the sensors' rises

    @property
    def finding(self) -> Finding:
        return Finding(*map(float, self.survey.finding))

    @property
    def found(self) -> bool:
        return bool(self.survey.found)

    @property
    def summary(self) -> dict[str, Any]:
        """The JSON of `coop-direction locate`."""
        summary: dict[str, Any] = {**self.finding._asdict(), "found": self.found}
        if self.datum:
            ((longitude, latitude),) = in_degrees(np.array([self.finding[:2]]), self.datum).tolist()
            summary |= {"latitude": latitude, "longitude": longitude}
        return {**summary, "samples": len(self.samples.value)}

    def heights(self, places: Any) -> tuple[Floats, Floats]:
        """The map's mean and deviation at places (n, 2)."""
        return self.survey.heights(np.asarray(places, float).reshape(-1, 2))


def read_samples(path: Path, named: Mapping[str, str], swarm: str | None = None) -> SampleLog:
    """`named` has the headings that the user gives for a table's columns."""
    recording = find_recording(path)
    if recording is None:
        return read_sample_table(path, named)
    if named:
        raise InputError(f"{path} is no table, so it has no columns to name")
    return recorded_samples(recording, swarm)


def locate_in(
    log: SampleLog,
    source: object,
    calibrated: bool = False,
    descend: bool = False,
    gas: bool = False,
) -> Location:
    """`source` names the samples in an error. What the log says of itself needs no repeating."""
    values, notes = _values(log, source), list(log.notes)
    gas = gas or log.gas
    if gas and (values.shape[1] > 1 or not np.isfinite(log.times).any()):
        raise InputError(
            f"{source}: gas is found by where a level rises, so each sample needs a time "
            "and a scalar value"
        )
    times = log.times if np.isfinite(log.times).any() else np.zeros(len(log))
    sensors = log.sensors * (gas or not (calibrated or log.calibrated))
    samples = Samples(sensors, times, log.places[:, :2], values, np.ones(len(log)))
    whole = np.isfinite(times + samples.place.sum(axis=1) + values.sum(axis=1))
    if len(log) and not whole.any():
        raise InputError(f"{source}: no sample has both a place and a value")
    if not whole.all():
        kind = "scalar" if values.shape[1] == 1 else "gradient"
        lacking = f"{(~whole).sum():,} of {len(log):,} samples"
        notes.append(f"Left out {lacking}, for want of a time, a place or a {kind}.")
    samples = samples.where(whole)
    try:
        if gas:
            survey = locate_gas(rises_of(_of_resistances(samples) if descend else samples))
        else:
            survey = locate(samples, descend or log.descend)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    return Location(survey, samples, log.datum, tuple(notes), gas)


def _of_resistances(samples: Samples) -> Samples:
    """Gas multiplies a metal-oxide sensor's conductance, so its logarithm is the level."""
    if samples.value.min(initial=1.0) <= 0:
        raise InputError("with gas, values that descend are resistances, which must be above 0")
    return samples._replace(value=-np.log(samples.value))


def _values(log: SampleLog, source: object) -> Floats:
    """The scalar or the gradient in the plane. Of both, that which more samples have."""
    kinds = [
        log.values[:, [log.columns.index(name) for name in names]]
        for names in (("value",), ("gradient_x", "gradient_y"))
        if set(names) <= set(log.columns)
    ]
    if not kinds:
        raise InputError(f"{source}: a gradient must have 2 or 3 dimensions to be mapped")
    return max(kinds, key=lambda values: np.isfinite(values.sum(axis=1)).sum())
