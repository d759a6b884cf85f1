import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coop_direction.errors import InputError
from coop_direction.tables import inert, lines, read_grid, read_table
from coop_direction.world.layouts import read_layout

IDS = ("007", "Robot 1", "7")
POSITIONS = [[1.5, -2.25, 0], [1234.5, 0.001, 0], [0, 7, 0]]
SAVED_AS = {
    "clean": "id,x,y\n007,1.5,-2.25\nRobot 1,1234.5,0.001\n7,0,7\n",
    "semicolons and decimal commas": "id;x;y\n007;1,5;-2,25\nRobot 1;1.234,5;0,001\n7;0;7",
    "quoted decimal commas": 'id,x,y\n007,"1,5","-2,25"\nRobot 1,"1 234,5","1,0E-3"\n7,0,7',
    "thousands commas": 'id,x,y\n007,1.5,−2.25\nRobot 1,"1,234.5",1e-3\n7,0,7',
    "tabs": "id\tx\ty\n007\t1,5\t-2,25\nRobot 1\t1234,5\t0,001\n7\t0\t7\n",
    "tabs that align": "id\t\tx\ty\n007\t\t1.5\t-2.25\nRobot 1\t1234.5\t0.001\n7\t\t0\t7\n",
    "tabs that align the rows": "id\tx\ty\n007\t\t1.5\t-2.25\nRobot 1\t1234.5\t0.001\n7 0 7\n",
    "an unnamed index": ",x,y\n007,1.5,-2.25\nRobot 1,1234.5,0.001\n7,0,7\n",
    "spaces": "id x y\n007   1.5 -2.25\nRobot 1 1234.5 0.001\n  7 0 7\n",
    "spaces and decimal commas": 'id x y\n007 1,5 -2,25\n"Robot 1" 1234,5 0,001\n7 0 7\n',
    "a mark and CRLF": "\ufeffid,x,y\r\n007,1.5,-2.25\r\nRobot 1,1234.5,0.001\r\n7,0,7\r\n",
    "header case and order": "Y, Robot ID ,X\n-2.25,007,1.5\n0.001, Robot 1,1234.5\n7,7,0\n",
    "a blank row of cells": "id,x,y\n007,1.5,-2.25\n,,\nRobot 1,1234.5,0.001\n7,0,7\n",
    "a comment of cells": "id,x,y\n007,1.5,-2.25\n# 8,1,1\nRobot 1,1234.5,0.001\n7,0,7\n",
    "a title": "Lab, x and y\n\nid,x,y\n007,1.5,-2.25\nRobot 1,1234.5,0.001\n7,0,7\n",
    "a title with spaces": "Plan x y\nid x y\n007 1.5 -2.25\nRobot 1 1234.5 0.001\n7 0 7\n",
    "blank rows": "sep=;\nid;x;y;\n\n007;1.5;-2.25;\n;;;\n \nRobot 1;1234.5;0.001;\n7;0;7;\n;;",
    "comments": "# id x y\n007 1.5 -2.25\n# 8 1 1\nRobot 1 1234.5 0.001\n#note\n7 0 7\n",
    "units in the header": "id,x (cm),y_mm\n007,150,-2250\nRobot 1,123450,1\n7,0,7000\n",
    "a row of units": "id,x,y\n,[cm],m\n007,150,-2.25\nRobot 1,123450,0.001\n7,0,7\n",
    "more columns": 'id,x,y,note\n007,1.5,-2.25,"a\nb"\nRobot 1,1234.5,0.001\n7,0,7,5" mast\n',
    "joined files": "id,x,y\n007,1.5,-2.25\nid,x,y\nRobot 1,1234.5,0.001\n7,0,7\n",
    "landmarks": "# Subject #   x [m]   y [m]   x std-dev [m]\n007 \t 1.5 \t -2.25 \t 0\n"
    '"Robot 1" 1234.5 0.001 0\n7 0 7 0\n',
    "landmarks, closely spaced": "% landmark x (m) x std-dev (m) y (m)\n007 1.5 0 -2.25\n"
    '"Robot 1" 1234.5 0 0.001\n% moved\n7 0 0 7\n',
    "no header": "007,1.5,-2.25\nRobot 1,1234.5,0.001\n7,0,7\n",
    "a title and no header": "The lab\n007;1,5;-2,25\nRobot 1;1234,5;0,001\n7;0;7\n",
}


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_layout_reads_the_same_however_it_was_saved(saved, form):
    layout = read_layout(saved(SAVED_AS[form]))
    assert layout.ids == IDS
    np.testing.assert_allclose(layout.positions, POSITIONS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,x,y\na,0,0\n\nb,1,1\na,2,2\n", "line 5: id 'a' is a duplicate of the id on line 2"),
        ('id,x,y\na,"1,234",0\n', "line 2: x '1,234' is ambiguous; write 1234 or 1.2340"),
        ("id;x;y\na;1,234;1.234\n", "line 2: x '1,234' is ambiguous"),
        ("id,x,y\na,1,5,2,5\n", "line 2: 5 cells where 3 are expected; with decimal commas"),
        ("id x y\na 1 2 3\n", "line 2: 4 cells where 3 are expected"),
        ("id\tx\ty\nRobot 1\t2\n", "line 2: 2 cells where 3"),
        ("turtle,x,y\n5,1,2\n", "does the first column, 'turtle', hold the ids?"),
        ("id,x,y\na,1\n", "line 2: 2 cells where 3"),
        ("id,x,y\na,1,\n", "line 2: y is missing"),
        ("id,x,y\n,1,2\n", "line 2: id is missing"),
        ("x,y\n1,2\n#DIV/0!,3\n", "line 3: x '#DIV/0!' is not a number"),
        ("id,x,y\na,1,inf\n", "line 2: y 'inf' is not finite"),
        ("id,x,y\na,1_0,2\n", "line 2: x '1_0' is not a number"),
        ("id,x,y\na,1e300,2\n", "line 2: x '1e300' is beyond"),
        ("id,x,y,X\na,1,2,3\n", "line 1: two columns are named x"),
        ("id,x (furlong),y\na,1,2\n", "unknown unit 'furlong'"),
        ("id,x,y\na,1,2\nTotal,1,2\n", "line 3: this looks like a row of totals"),
        ("id,x,y\na,1,2\n#2,3,4\n", "line 3: is this a comment or an id"),
        ('id,x,y\n"a,1,2\nb,3,4\n', "line 2: a quotation mark is never closed"),
        ("who,up,across\na,1,2\n", "line 1: 'who,up,across' is neither a header"),
        ("a,1,oops\nb,1,2\n", "line 1: 'a,1,oops' is neither"),
        ("a,1\nb,1,2\n", "line 1: 'a,1' is not like the rows below"),
        ("1 2 0\n1.5 2 0\n", "line 2: id '1.5' could be a coordinate"),
        ("id,lon,lat\na,10,95\n", "line 2: lat '95' is beyond ±90"),
        ("id,x,y\n", "no rows"),
        ("\n", "is empty"),
        ("id,x,y\nZoë,1,2\n".encode("cp1252"), "not UTF-8"),
        ("id,x,y\na,1,2\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(saved, content, message):
    with pytest.raises(InputError, match=r"table\.csv") as refusal:
        read_layout(saved(content))
    assert message in str(refusal.value)


def test_the_rest_of_a_file_decides_what_a_comma_before_three_digits_is(saved):
    assert read_layout(saved("a\t1,234\t0,5\n")).positions[0, 0] == 1.234
    assert read_layout(saved("a\t1,234\t0.5\n")).positions[0, 0] == 1234
    assert read_layout(saved("a;1,234;5\n")).positions[0, 0] == 1.234
    assert read_layout(saved("a;1.234;5\n")).positions[0, 0] == 1.234


def test_robots_with_no_ids_are_numbered_and_ids_may_start_with_a_hash(saved):
    assert read_layout(saved("1 2\n3 4\n")).ids == ("0", "1")
    assert read_layout(saved("id,x,y\n#1,1,2\n#2,3,4\n")).ids == ("#1", "#2")


def test_a_file_past_the_limit_is_refused_without_reading_it(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(lines.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit of 200 MB"):
        read_table(tmp_path / "huge.csv", ("x", "y"))


@pytest.mark.parametrize(
    "content",
    [
        "2,-0.5\n-0.5,3\n",
        "Stiffness\na;b\n2;-0,5\n\n-0,5;3\n",
        "# made 2 2\n2 -.5\n-.5 3",
        "\t2\t-.5\n\t-.5\t3",
        ",0,1\n0,2.0,-0.5\n1,-0.5,3.0\n",
        ",7,4\n7,2.0,-0.5\n4,-0.5,3.0\n",
        "node,1,2\n1,2,-0.5\n2,-0.5,3\n",
        "0,1\n2.0,-0.5\n-0.5,3.0\n",
        '"","a","b"\n"a",2,-0.5\n"b",-0.5,3\n',
        '"","V1","V2"\n"1",2,-0.5\n"2",-0.5,3\n',
        '"V1" "V2"\n"1" 2 -0.5\n"2" -0.5 3\n',
    ],
)
def test_a_grid_is_read_without_its_title_and_labels(saved, content):
    assert read_grid(saved(content)).tolist() == [[2, -0.5], [-0.5, 3]]


@pytest.mark.parametrize(
    ("content", "line"),
    [("1,2\n3\n", 2), ("1,x\n3,4\n", 1), ("1,2\n3,x", 2), (",-1.5,0\n-1.5,3,1\n0,1,2", 1)],
)
def test_a_damaged_grid_names_the_line(saved, content, line):
    with pytest.raises(InputError, match=f"line {line}"):
        read_grid(saved(content))


def test_a_first_row_that_counts_is_data_in_a_square_grid(saved):
    assert read_grid(saved("0,1\n1,0\n")).tolist() == [[0, 1], [1, 0]]
    assert read_grid(saved("a,b\n0,1\n1,0\n")).tolist() == [[0, 1], [1, 0]]


def test_rows_in_another_order_than_the_columns_are_refused(saved):
    with pytest.raises(InputError, match="another order"):
        read_grid(saved(",a,b\nb,1,2\na,2,1\n"))


@given(
    st.lists(st.tuples(*[st.floats(-1e7, 1e7)] * 2), min_size=1, max_size=5),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), (" ", ".")]),
)
def test_any_coordinates_survive_any_dialect(tmp_path_factory, points, dialect):
    separator, mark = dialect
    rows = [("x", "y"), *((repr(x), repr(y)) for x, y in points)]
    path = tmp_path_factory.getbasetemp() / "dialect.csv"
    path.write_text("\n".join(separator.join(row).replace(".", mark) for row in rows))
    assert read_layout(path).positions[:, :2].tolist() == [list(point) for point in points]


@given(st.sampled_from(["", "id,x,y\n", "x y id\n"]), st.text('xy1.,; \t\n"#-e', max_size=30))
def test_any_text_is_either_read_or_refused(tmp_path_factory, header, text):
    path = tmp_path_factory.getbasetemp() / "noise.csv"
    path.write_text(header + text)
    try:
        layout = read_layout(path)
    except InputError:
        return
    assert np.isfinite(layout.positions).all()
    assert len(set(layout.ids)) == len(layout.positions) > 0


def test_text_that_a_spreadsheet_would_run_is_made_inert():
    assert [inert(text) for text in ("=1+1", " @a", "-b", "007")] == ["'=1+1", "' @a", "'-b", "007"]


def test_the_intel_lab_layout_has_54_motes(shared_data):
    layout = read_layout(shared_data / "intel_lab" / "mote_locs.txt")
    oracle = np.loadtxt(shared_data / "intel_lab" / "mote_locs.txt", skiprows=1)
    assert layout.ids == tuple(str(mote) for mote in range(1, 55))
    np.testing.assert_array_equal(layout.positions[:, :2], oracle[:, 1:])
