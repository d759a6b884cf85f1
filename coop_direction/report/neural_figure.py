"""The neural paper's two figures, with the error that it leaves out."""

import csv
from pathlib import Path

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coop_direction.matrix.experiment import FAULTS, SIZE, Experiment
from coop_direction.report.look import FAINT, INK, MUTED, ROBOT, SENSOR
from coop_direction.spectrum.lobpcg.operations import Array


def draw(experiment: Experiment, path: Path) -> None:
    with style.context("default"):
        figure = Figure(figsize=(15, 5), constrained_layout=True)
        graph, mixing, refining = figure.subplots(1, 3, gridspec_kw={"width_ratios": (3, 5, 4)})
        _graph(graph, experiment)
        _mixing(mixing, experiment)
        refining.semilogy(
            np.arange(1, len(experiment.refinement) + 1),
            np.abs(experiment.refinement - experiment.truth),
            color=SENSOR,
        )
        refining.set(title="LOBPCG then finds it", xlabel="iteration", ylabel="true error")
        for axes in (mixing, refining):
            axes.grid(color=FAINT)
            axes.spines[["top", "right"]].set_visible(False)
        figure.suptitle(
            f"Decentralized neural networks for the smallest eigenvalue of a {SIZE} × {SIZE} "
            f"matrix: true {experiment.truth:.4g}, agreed {experiment.perfect.published[0]:.4g}, "
            f"refined {experiment.refinement[-1]:.4g}"
        )
        figure.savefig(path, dpi=100)


def write_table(experiment: Experiment, path: Path) -> None:
    errors = _errors(experiment)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["iteration", *errors])
        writer.writerows([at, *row] for at, row in enumerate(zip(*errors.values(), strict=True)))


def describe(summary: dict) -> str:
    """`Experiment.summary` in words."""
    return (
        "Neural eigenvalues, {agents} agents after {iterations} iterations:\n"
        "they agree to {consensus_error:.1e} (the paper: about 1e-4) on {published_estimate:.4g}, "
        "but the true value is {true_eigenvalue:.6g}.\n"
        "LOBPCG refines that to {refined_eigenvalue:.6g} in {refinement_iterations} iterations."
    ).format(**summary)


def _errors(experiment: Experiment) -> dict[str, Array]:
    perfect, faulty = experiment.perfect.history[..., 0], experiment.faulty.history[..., 0]
    return {
        "consensus_error": np.ptp(perfect, axis=1),
        "true_error": np.abs(perfect - experiment.truth).max(axis=1),
        "consensus_error_with_faults": np.ptp(faulty, axis=1),
        "true_error_with_faults": np.abs(faulty - experiment.truth).max(axis=1),
    }


def _graph(axes: Axes, experiment: Experiment) -> None:
    agents = experiment.perfect.history.shape[1]
    places = np.exp(2j * np.pi * np.arange(agents) / agents)
    for link in experiment.links:
        axes.plot(places[list(link)].real, places[list(link)].imag, color=MUTED, linewidth=1)
    axes.scatter(places.real, places.imag, s=450, color=ROBOT, zorder=3)
    for agent, place in enumerate(places):
        axes.text(place.real, place.imag, str(agent), color="white", ha="center", va="center")
    axes.set(title="Communication graph", aspect="equal", xlim=(-1.2, 1.2), ylim=(-1.2, 1.2))
    axes.set_axis_off()


def _mixing(axes: Axes, experiment: Experiment) -> None:
    errors = _errors(experiment)
    axes.semilogy(errors["true_error"], color=SENSOR, label="true error")
    axes.semilogy(errors["consensus_error"], color=ROBOT, label="consensus error")
    axes.semilogy(
        errors["consensus_error_with_faults"],
        color=ROBOT,
        linestyle="--",
        label=f"the same with {FAULTS['loss']:.0%} of links down, and delays",
    )
    axes.plot(len(errors["true_error"]) - 1, 1e-4, "x", color=INK, label="the paper's final error")
    axes.set(title="The agents agree, on the wrong value", xlabel="iteration", ylabel="error")
    axes.legend(frameon=False, loc="upper right", bbox_to_anchor=(1, 0.93))
