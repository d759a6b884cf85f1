"""`coop-direction report`: a page, figure, GIF or CSV from a run record or a bag."""

import argparse
import filecmp
import itertools
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO

from coop_direction.errors import InputError
from coop_direction.report.animation import write_gif
from coop_direction.report.bag import read_bag
from coop_direction.report.bag_files import is_bag
from coop_direction.report.export import write_csv
from coop_direction.report.figure import draw
from coop_direction.report.page import render_page
from coop_direction.report.record import FRAMES, PAGE, RUN, SUMMARY, Record, read_record

# Option: the ending of its file, what it holds, and what writes it.
PRODUCTS: dict[str, tuple[str, str, Callable[[Record, IO[bytes]], object]]] = {
    "out": (".html", "the page", lambda record, file: file.write(render_page(record))),
    "figure": (".png", "the figure", draw),
    "gif": (".gif", "an animation of the map", write_gif),
    "csv": (".csv", "a row for each robot in each frame", write_csv),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="DIR|BAG", help="a run's folder, or a rosbag2 recording")
    for option, (suffix, what, _) in PRODUCTS.items():
        text = f"write {what}. Default: a new report{suffix} beside the page"
        if option == "out":
            text = "where the page goes, a file or a folder. Default: with the run"
            parser.add_argument("--out", default="", metavar="FILE", help=text)
        else:
            parser.add_argument(f"--{option}", nargs="?", const="", metavar="FILE", help=text)
    parser.add_argument("--swarm", metavar="NAME", help="which one, if a bag holds several")
    parser.add_argument("--force", action="store_true", help="replace the files that you name")
    parser.add_argument("--json", action="store_true", help="print the paths as one JSON object")


def execute(arguments: argparse.Namespace) -> int:
    source = Path(arguments.source)
    if source.name in (RUN, FRAMES, SUMMARY) and source.is_file():
        source = source.parent
    if not source.exists():
        raise InputError(f"{source} does not exist")
    if not (source / RUN).exists() and not is_bag(source):
        raise InputError(f"{source} is neither a run's folder, with a {RUN}, nor a rosbag2 bag")
    wanted = {key: name for key in PRODUCTS if (name := getattr(arguments, key)) is not None}
    targets = {key: _target(source, key, name, arguments.out) for key, name in wanted.items()}
    record = read_record(source) if (source / RUN).exists() else read_bag(source, arguments.swarm)
    for note in record.notes:
        print(note, file=sys.stderr)
    written = {}
    for option, (path, named) in targets.items():
        with tempfile.NamedTemporaryFile() as draft:
            PRODUCTS[option][2](record, draft.file)
            draft.flush()
            written[path.suffix[1:].lower()] = str(
                _publish(draft.name, path, named, arguments.force)
            )
    print(json.dumps(written) if arguments.json else "\n".join(written.values()))
    return 0


def _target(source: Path, option: str, name: str, out: str) -> tuple[Path, bool]:
    """Where a product goes, and whether the user named that very file."""
    suffix = PRODUCTS[option][0]
    default = (source / PAGE if source.is_dir() else source).with_suffix(suffix)
    if not name:
        beside = _target(source, "out", out, "")[0] if out else default
        return beside.with_suffix(suffix), False
    path = Path(name)
    if path.is_dir() or not path.suffix:
        return path / default.name, False
    # The ending also keeps --force away from the record or bag itself.
    if path.suffix.lower() != suffix:
        raise InputError(f"--{option} must name a {suffix} file or a folder, not {name}")
    return path, True


def _publish(draft: str, path: Path, named: bool, force: bool) -> Path:
    """Copy a finished draft to `path`, or to the next free name if the name was our choice."""
    for number in itertools.count(1):
        target = path if number == 1 else path.with_stem(f"{path.stem}-{number}")
        if target.is_file() and filecmp.cmp(draft, target, shallow=False):
            break
        if os.path.lexists(target) and not named:
            continue
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with open(draft, "rb") as made, target.open("wb" if named and force else "xb") as file:
                shutil.copyfileobj(made, file)
        except OSError as error:
            if isinstance(error, FileExistsError) and os.path.lexists(target):
                raise InputError(f"{target} exists; add --force to replace it") from None
            raise InputError(f"cannot write {target}: {error.strerror}; try --out") from None
        break
    return target
