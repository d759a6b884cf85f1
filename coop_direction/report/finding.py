"""A finding in words, with as many digits as its radius warrants."""

import math

from coop_direction.survey.samples import Finding


def in_words(finding: Finding) -> str:
    x, y, radius = _rounded(finding)
    return f"within {radius} m of ({x}, {y}), with 95% certainty"


def in_short(finding: Finding) -> str:
    x, y, radius = _rounded(finding)
    return f"({x}, {y}) ± {radius} m"


def _rounded(finding: Finding) -> list[str]:
    decimals = max(0, 1 - math.floor(math.log10(min(max(finding.radius, 1e-5), 10))))
    return [f"{round(number, decimals) + 0.0:.{decimals}f}" for number in finding]
