"""A run record or a bag, whichever a path names."""

from pathlib import Path

from coop_direction.errors import InputError
from coop_direction.report.bag_files import is_bag
from coop_direction.report.record_files import FRAMES, RUN, SAMPLES, SUMMARY
from coop_direction.world.sample_log import SampleLog


def find_recording(path: Path) -> Path | None:
    """The record's folder or the bag. None for any other file."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.name in (RUN, FRAMES, SAMPLES, SUMMARY, "metadata.yaml") and path.is_file():
        path = path.parent
    if (path / RUN).exists() or is_bag(path):
        return path
    if path.is_dir():
        raise InputError(f"{path} is neither a run's folder, with a {RUN}, nor a rosbag2 bag")
    return None


def recorded_samples(recording: Path, swarm: str | None = None) -> SampleLog:
    """Never empty. The readers are imported late, since a table needs neither."""
    if (recording / RUN).exists():
        from coop_direction.report.record_samples import read_record_samples

        return read_record_samples(recording)
    from coop_direction.report.bag_samples import read_bag_samples

    return read_bag_samples(recording, swarm)
