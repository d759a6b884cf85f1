"""The guide's commands work as printed, and the manual's links and paths lead somewhere.

In the guide, an `sh` block is run, and a block whose first line is `# NAME.ext` is saved under that
name. A `bash` block needs robots, a ROS installation or minutes, and is left out.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^ *```(\w+)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
RUNNABLE = [page for page in PAGES if page.parent.name == "guide" and "```sh" in page.read_text()]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: page.stem)
def test_the_guides_commands_succeed(page, tmp_path):
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for language, text in BLOCK.findall(page.read_text()):
        if language == "sh":
            done = subprocess.run(
                ["sh", "-ec", text], cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, f"{text}\n{done.stderr}"
        elif name := re.match(r"# (\w+\.\w+)\n", text):
            (tmp_path / name[1]).write_text(text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_source_paths_lead_somewhere(page):
    text, broken = page.read_text(), []
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", text)):
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{file}#{anchor}")
    for path in re.findall(r"[` ](\w+/[\w/]+\.py)\b", text):
        if not any((base / path).exists() for base in (ROOT, ROOT / "coop_direction")):
            broken.append(path)
    assert not broken
