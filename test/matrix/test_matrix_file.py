import gzip
import tarfile

import numpy as np
import pytest
from scipy import io, sparse

from coop_direction.errors import InputError
from coop_direction.matrix.matrix_file import read_matrix

MATRIX = np.array([[2, -1, 0], [-1, 3, 5], [0, 5, 4]])
HEAD = "%%MatrixMarket matrix coordinate real symmetric\n"
CLEAN = HEAD + "3 3 5\n1 1 2\n2 1 -1\n2 2 3\n3 2 5\n3 3 4\n"


def market(form, **options):
    return lambda file: io.mmwrite(file, form(MATRIX), **options)


def text(content, encoding="utf-8"):
    return lambda file: file.write(content.encode(encoding))


def read(folder, name, write):
    with open(folder / name, "wb") as file:
        write(file)
    return read_matrix(folder / name)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("integer.mtx", market(sparse.coo_matrix)),
        ("general.mtx", market(sparse.coo_matrix, symmetry="general", field="real")),
        ("array.mtx", market(np.asarray, symmetry="general")),
        ("triangle.mtx", market(np.asarray, symmetry="symmetric")),
        ("zipped.mtx.gz", lambda file: file.write(gzip.compress(CLEAN.encode()))),
        ("WINDOWS.MTX", text(CLEAN.replace("\n", " \r\n\r\n"), "utf-8-sig")),
        ("typed.mtx", text(CLEAN.lower().replace(" 5\n", "\t5\n% a note\n").strip() + " ")),
        ("comment.mtx", text(CLEAN.replace("\n", "\n% Müller\n", 1), "cp1252")),
        ("upper.mtx", text(CLEAN.replace("2 1 -1", "1 2 -1").replace("3 2 5", "2 3 5"))),
        ("dense.npy", lambda file: np.save(file, MATRIX)),
        ("half.npy", lambda file: np.save(file, MATRIX.astype(">f2"))),
        ("complex.npy", lambda file: np.save(file, MATRIX + 0j)),
        ("dense.npz", lambda file: np.savez_compressed(file, stiffness=MATRIX)),
        ("rows.npz", lambda file: sparse.save_npz(file, sparse.csr_matrix(MATRIX))),
        ("bands.npz", lambda file: sparse.save_npz(file, sparse.dia_matrix(MATRIX))),
        ("plain.csv", text("2,-1,0\n-1,3,5\n0,5,4\n")),
        ("sheet.csv", text("a;b;c\r\n2,0;-1;0\r\n-1;3;5\r\n0;5;4\r\n", "utf-8-sig")),
    ],
)
def test_every_format_gives_the_same_matrix(tmp_path, name, write):
    assert np.array_equal(read(tmp_path, name, write).toarray(), MATRIX)


def test_a_pattern_has_ones(tmp_path):
    matrix = read(tmp_path, "a.mtx", text(HEAD.replace("real", "pattern") + "2 2 1\n2 1\n"))
    assert matrix.toarray().tolist() == [[0, 1], [1, 0]]


def test_asymmetry_from_rounding_is_averaged(tmp_path):
    matrix = read(tmp_path, "a.npy", lambda f: np.save(f, MATRIX + 1e-15 * np.triu(MATRIX)))
    assert (matrix != matrix.T).nnz == 0


def halved(write):
    def cut(file):
        write(file)
        file.truncate(file.tell() - 20)

    return cut


def huge_header(file):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**5, 10**5)}
    np.lib.format.write_array_header_1_0(file, header)


def stray_index(file):
    np.savez(file, format="csr", shape=(2, 2), data=[1.0], indices=[9], indptr=[0, 1, 1])


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("a.csv", text("1,2,3\n2,1,3\n"), "not square: 2 rows and 3 columns"),
        ("a.csv", text("1,2\n3,1\n"), "not symmetric: row 1, column 2 holds 2 but"),
        ("a.csv", text("1e15,0,0\n0,1,2\n0,3,1\n"), "not symmetric: row 2, column 3"),
        ("a.mtx", text(CLEAN.replace("3 3 4", "3 3 nan")), "not finite: row 3, column 3"),
        ("a.mtx", text(CLEAN.replace("3 3 4", "3 3 1e999")), "not finite"),
        ("a.mtx", text(CLEAN[:-6]), "cut off: it holds 4 of the 5"),
        ("a.mtx", text(CLEAN[:-3]), "cut off in line 7"),
        ("a.mtx", text(HEAD), "cut off"),
        ("a.mtx", text(HEAD.replace("coordinate", "array") + "2 2\n1\n2\n"), "cut off"),
        ("a.mtx", text(CLEAN + "3 1 1\n"), "more than the 5 entries"),
        ("a.mtx", text(CLEAN.replace("2 2 3", "2 2 3,5")), "line 5: expected 3 numbers"),
        ("a.mtx", text(CLEAN.replace("2 2 3", "2 2 3D+02")), "line 5"),
        ("a.mtx", text(CLEAN.replace("1 1 2", "0 0 2")), "index 0 is not in 1 to 3"),
        ("a.mtx", text(HEAD + "2 2 2\n1 2 1\n2 1 1\n"), "both 2,1 and 1,2"),
        ("a.mtx", text(HEAD + "2000000000 2000000000 1\n1 1 1\n"), "limit is 5,000,000"),
        ("a.mtx", text(HEAD + "9999 9999 90000000000\n"), "limit is 50,000,000"),
        ("a.mtx", text(HEAD.replace("real", "complex") + "1 1 1\n1 1 1 1\n"), "not real"),
        ("a.mtx", text("1 1 1\n"), "starts with %%MatrixMarket"),
        ("a.gz", halved(lambda f: f.write(gzip.compress(CLEAN.encode()))), "cut off"),
        ("a.gz", lambda f: f.write(gzip.compress(CLEAN.encode() + b" " * 10**7)), "far longer"),
        ("a.npy", halved(lambda file: np.save(file, MATRIX)), "cut off"),
        ("a.npy", huge_header, "too large"),
        ("a.npy", lambda file: np.save(file, np.arange(3)), "1 dimensions"),
        ("a.npy", lambda file: np.save(file, MATRIX.astype(object)), "not numbers"),
        ("a.npz", halved(lambda file: np.savez(file, MATRIX)), "cut off"),
        ("a.npz", lambda file: np.savez(file, a=MATRIX, b=MATRIX), "2 arrays"),
        ("a.npz", stray_index, "unreadable"),
        ("a.xlsx", text(""), "unknown kind of file"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, name, write, cause):
    with pytest.raises(InputError) as refusal:
        read(tmp_path, name, write)
    assert str(refusal.value).startswith(str(tmp_path / name))
    assert cause in str(refusal.value)


def test_real_files_read_as_scipy_reads_them(shared_data):
    for path in (shared_data / "matrices").glob("*.mtx"):
        if path.stem == "west0067":
            with pytest.raises(InputError, match="not symmetric"):
                read_matrix(path)
        else:
            assert abs(read_matrix(path) - io.mmread(str(path))).max() < 1e-12


@pytest.mark.parametrize("name", ["m.tar.gz", "m.tar(1).gz", "M.TGZ", "m.tar"])
def test_an_archive_is_refused_with_how_to_unpack_it(tmp_path, name):
    (tmp_path / "m.mtx").write_text("%%MatrixMarket matrix array real general\n1 1\n2\n")
    with tarfile.open(tmp_path / name, "w" if name == "m.tar" else "w:gz") as archive:
        archive.add(tmp_path / "m.mtx", "m/m.mtx")
    with pytest.raises(InputError, match="unpack it with `tar xf`"):
        read_matrix(tmp_path / name)
