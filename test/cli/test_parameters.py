from pathlib import Path

from coop_direction.cli.parameters import parameter_file, reference_page
from coop_direction.runner.processes import node_command

ROOT = Path(__file__).parents[2]


def test_the_shipped_file_and_page_are_what_the_tables_print():
    assert (ROOT / "config/default.yaml").read_text(encoding="utf-8") == parameter_file()
    assert (ROOT / "docs/reference/parameters.md").read_text(encoding="utf-8") == reference_page()


def test_the_default_file_starts_both_nodes_under_a_namespace(ros, tmp_path):
    edited = tmp_path / "mine.yaml"
    edited.write_text(parameter_file().replace("radius: 3.0", "radius: 5"), encoding="utf-8")
    for module in ("robot", "eigen"):
        ros.run([*node_command(module, "/fleet/a"), "--params-file", str(edited)])
    ros.wait(lambda: ros.status("/fleet/a") and ros.status("/fleet/a", "eigen"))
    assert ros.status("/fleet/a")["radius"] == "5.0"
