"""An update rule of one's own: consensus with a constant gain, which never stops forgetting.

PYTHONPATH=examples coop-direction simulate --update smoothing:Smoothing --set rule.gain=0.2
PYTHONPATH=examples coop-direction run --update smoothing:Smoothing
"""

import struct

import numpy as np

from coop_direction.api import Belief, Reader


class Smoothing:
    applies = ("link_noise", "initial_estimate")

    def __init__(self, parameters, name, boot):
        self.gain = parameters.rule.get("gain", 0.5)
        self.link_noise, self.random = parameters.link_noise, np.random.default_rng(boot)
        self.layout = struct.Struct(f"<{parameters.dimensions}d")
        self.estimate = (
            np.array(parameters.initial_estimate) if parameters.initial_estimate else None
        )

    def step(self, tick):
        heard = [neighbor.share for neighbor in tick.neighbors if neighbor.share is not None]
        opinions = np.array([*self.random.normal(heard, self.link_noise), *tick.readings])
        if self.estimate is None and not len(opinions):
            return None
        if self.estimate is None:
            self.estimate = opinions.mean(axis=0)
        elif len(opinions):
            self.estimate = self.estimate + self.gain * (opinions.mean(axis=0) - self.estimate)
        # The rule keeps no error bars, so it claims none better than the estimate's own length.
        return Belief(self.estimate, variance=self.estimate @ self.estimate, stepsize=4 * self.gain)

    def encode(self, budget):
        return b"" if self.estimate is None else self.layout.pack(*self.estimate)

    def decode(self, payload):
        if not payload:
            return None
        reader = Reader(payload)  # It raises WireError on a short message, NaN or infinity.
        estimate = reader.numbers(self.layout)
        reader.finish()
        return estimate

    def status(self):
        return {"gain": str(self.gain)}
