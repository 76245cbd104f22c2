import io
import json
from contextlib import suppress

import cv2
import numpy as np
import pandas as pd
import pytest
import scipy.io
from scipy.spatial.transform import Rotation

import homolog
from homolog import evaluation
from homolog.core.errors import HomologError, InputError, OptionError
from homolog.core.inputs import PointSet
from homolog.core.options import Options
from homolog.evaluation import read_truth
from homolog.matching.kinds import choose_kind
from tests.homolog.evaluation.known import image_result, mesh_result, point_result, sheet, shuffled

SOURCE = sheet(25, "cat.off")
TARGET, TRUE = shuffled(SOURCE, name="dog.off")
ROWS = np.arange(len(TRUE))
RESULT = mesh_result(SOURCE, TARGET, TRUE)
UNMATCHED = mesh_result(SOURCE, TARGET, np.full(len(TRUE), -1))  # so that the map cannot help the reader
PIXELS = np.random.default_rng(0).uniform(0, 3000, (30, 2))
PHOTOS = image_result(PIXELS, PIXELS)
HOMOGRAPHY = np.array([[0.88, 0.31, -39.4], [-0.18, 0.94, 153.2], [1.96e-4, -1.6e-5, 1]])


def written(write, *arguments, **options):
    stream = io.BytesIO()
    write(stream, *arguments, **options)
    return stream.getvalue()


def text(rows, fmt="%d", **options):
    return written(np.savetxt, rows, fmt=fmt, comments="", **options)


def opencv(suffix, matrix):
    storage = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    storage.write("H13", matrix)
    return storage.releaseAndGetString().encode()


def barycentric_rows():
    face, corner = np.divmod([TARGET.faces.ravel().tolist().index(vertex) for vertex in TRUE], 3)
    return np.column_stack([face + 1, 0.1 + 0.7 * np.eye(3)[corner]])


MAPS = {
    "plain.txt": text(TRUE),
    "numpy-default.txt": text(TRUE, "%.18e"),
    "from-one.txt": text(TRUE + 1),
    "shrec.vts": text(TRUE + 1),
    "across.csv": text(TRUE[None], delimiter=","),
    "windows.txt": text(TRUE, newline="\r\n").decode().encode("utf-16"),
    "titled.txt": text(TRUE, header="# cat to dog\np2p") + b"\n\n",
    "pandas.csv": text(np.c_[ROWS, TRUE], delimiter=",", header=",0"),
    "r.csv": text(np.c_[ROWS + 1, TRUE], '"%d",%d', header='"","x"'),
    "pairs.tsv": text(np.c_[ROWS, TRUE][::-1] + 1, delimiter="\t"),
    "named.csv": text(np.c_[TRUE, ROWS], delimiter=";", header="Target vertex;Source vertex"),
    "numbered-pairs.csv": text(np.c_[ROWS + 1, ROWS[::-1], TRUE[::-1]], delimiter=",", header=",a,b"),
    "map.npy": written(np.save, TRUE.astype(">u2")),
    "map.npz": written(np.savez, p2p=TRUE, other=ROWS),
    "map.mat": written(scipy.io.savemat, {"T": TRUE + 1.0}),
    "map.json": json.dumps({"index": TRUE.tolist()}).encode(),
    "pairs.json": json.dumps([ROWS.tolist(), TRUE.tolist()]).encode(),
    "part.baryc_gt": text(barycentric_rows(), "%g"),
}
MATRICES = {
    "H1to2p": text(HOMOGRAPHY, "%16.7e"),
    "h.csv": text(HOMOGRAPHY, "%g", delimiter=";").replace(b".", b","),
    "row.txt": text(-5 * HOMOGRAPHY.reshape(1, 9), "%g"),
    "h.json": json.dumps({"H": HOMOGRAPHY.tolist()}).encode(),
    "h.mat": written(scipy.io.savemat, {"H": HOMOGRAPHY}),
    "h.xml": opencv(".xml", HOMOGRAPHY),
    "h.yml": opencv(".yml", HOMOGRAPHY),
}


def as_map(truth):
    index = np.full(len(TRUE), -1)
    index[truth.source] = truth.target
    return index.tolist()


@pytest.mark.parametrize("name", MAPS)
def test_a_map_reads_the_same_however_it_was_saved(name):
    assert as_map(read_truth(UNMATCHED, (name, MAPS[name]))) == TRUE.tolist()


@pytest.mark.parametrize("suffix", ["npz", "csv", "json", "txt", "mat"])
def test_an_exported_map_serves_as_ground_truth(suffix, tmp_path):
    index = np.where(ROWS % 9, TRUE, -1)
    mesh_result(SOURCE, TARGET, index).save(tmp_path / f"map.{suffix}")
    assert as_map(read_truth(UNMATCHED, tmp_path / f"map.{suffix}")) == index.tolist()


@pytest.mark.parametrize("base", [0, 1])
def test_the_base_of_a_dense_map_is_found_even_if_it_never_uses_the_first_or_last_vertex(base):
    index = np.where((TRUE > 0) & (len(TRUE) - 1 > TRUE), TRUE, -1)
    truth = read_truth(UNMATCHED, ("map.txt", text(np.where(index < 0, -1, index + base))))
    assert as_map(truth) == index.tolist()
    assert f"counted from {base}" in truth.notes[0]


def test_a_few_pairs_that_may_count_from_one_are_not_guessed_at():
    pairs = np.c_[ROWS, TRUE][[30, 200, 410, 555]]
    assert read_truth(RESULT, ("pairs.txt", text(pairs))).target.tolist() == pairs[:, 1].tolist()
    with pytest.raises(InputError, match="State the index base"):
        read_truth(RESULT, ("pairs.txt", text(pairs + 1)))
    assert read_truth(RESULT, ("pairs.txt", text(pairs + 1)), index_base=1).target.tolist() == pairs[:, 1].tolist()


@pytest.mark.parametrize("count", [1, 2, 3, 9])
def test_very_few_pairs_are_rows(count):
    rows = np.array([30, 200, 410, 555, 7, 90, 310, 44, 600])[:count]
    truth = read_truth(RESULT, ("pairs.txt", text(np.c_[rows, TRUE[rows]])))
    assert (truth.source.tolist(), truth.target.tolist()) == (rows.tolist(), TRUE[rows].tolist())


def test_two_vts_files_pair_through_their_template_in_either_order():
    template = np.random.default_rng(1).permutation(len(TRUE))
    files = ("cat.vts", text(template + 1)), ("dog.vts", text(TRUE[template] + 1))
    assert as_map(read_truth(UNMATCHED, *files)) == as_map(read_truth(UNMATCHED, *files[::-1])) == TRUE.tolist()
    with pytest.raises(InputError, match="together"):
        read_truth(UNMATCHED, files[1])


@pytest.mark.parametrize("seed", range(10))
def test_a_wrong_map_never_gets_valid_files_refused(seed):
    generator = np.random.default_rng(seed)
    marked = generator.choice(ROWS[(ROWS > 0) & (TRUE > 0) & (np.maximum(ROWS, TRUE) < 620)], 6, replace=False)
    wrong = mesh_result(SOURCE, TARGET, TRUE[::-1])
    files = ("cat.vts", text(marked + 1)), ("dog.vts", text(TRUE[marked] + 1))
    assert read_truth(wrong, *files).target.tolist() == TRUE[marked].tolist()
    assert read_truth(wrong, np.c_[marked, TRUE[marked]]).target.tolist() == TRUE[marked].tolist()


def test_the_overlap_is_scored_where_the_truth_gives_some_no_partner(tmp_path):
    result = mesh_result(SOURCE, TARGET, np.where(ROWS < 300, TRUE, -1))
    errors = evaluation.score(result, read_truth(result, np.where((ROWS >= 100) & (ROWS < 400), TRUE, -1)))
    errors.save(tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_text())["overlap_iou"] == 200 / 400
    assert evaluation.score(result, read_truth(result, TRUE)).summary()["overlap_iou"] is None


def test_labels_survive_the_mesh_matchers_inputs_and_reach_every_table(tmp_path):
    labels = [tuple(f"é{row}" for row in order) for order in (ROWS, np.argsort(TRUE))]
    sets = [PointSet(points=mesh.points, labels=names) for mesh, names in zip((SOURCE, TARGET), labels, strict=True)]
    _, source, target = choose_kind(*sets, Options(kind="meshes"))
    mesh_result(source, target, np.where(ROWS, TRUE, -1)).save(tmp_path / "map.npz")
    result = homolog.load(tmp_path / "map.npz")
    for suffix in ("csv", "json", "mat"):
        result.save(tmp_path / f"map.{suffix}")
    evaluation.score(result, read_truth(result, format="same-labels")).save(tmp_path / "errors.csv")
    errors = pd.read_csv(tmp_path / "errors.csv")
    assert tuple(errors["true_target_label"]) == labels[0]
    mat = scipy.io.loadmat(tmp_path / "map.mat", simplify_cells=True)
    for table in errors, mat, pd.read_csv(tmp_path / "map.csv"), json.loads((tmp_path / "map.json").read_bytes()):
        assert tuple(table["source_label"]) == labels[0]
        assert tuple(table["target_label"])[1:] == labels[0][1:]


def test_landmark_files_pair_by_label_and_honour_ras():
    points = [{"label": "nose", "position": [-3.1, -4, 0]}, {"label": "tail", "position": [-10, -0.2, 0]}]
    slicer = {"markups": [{"type": "Fiducial", "coordinateSystem": "RAS", "controlPoints": points}]}
    on_target = "b.csv", b"label,x,y,z\ntail,10,0,0\nnose,3,4,0\n"
    truth = read_truth(RESULT, ("a.mrk.json", json.dumps(slicer).encode()), on_target)
    assert (truth.source.tolist(), truth.target.tolist()) == ([79, 250], TRUE[[79, 250]].tolist())


def test_point_sets_take_landmarks_and_labels():
    corners = np.array([[0, 0], [3, 0], [3, 4], [0, 4]])
    result = point_result(corners, corners[::-1], [3, 2, 1, 0], (tuple("abcd"), tuple("dcbx")))
    landmarks = "marks.csv", b"x,y\n3,0\n0,4\n"
    assert read_truth(result, landmarks, landmarks).target.tolist() == [2, 0]
    assert read_truth(result, format="same-labels").target.tolist() == [-1, 2, 1, 0]


@pytest.mark.parametrize(
    ("files", "format", "message"),
    [
        ([("a.txt", b"")], "auto", "a.txt has no rows"),
        ([("a.txt", text(TRUE[:-1]))], "auto", "624 rows.*625 elements of cat.off"),
        ([("a.txt", text(TRUE, header="0"))], "auto", "first row is a count"),
        ([("a.txt", text(TRUE * 2))], "auto", r"a.txt, line \d+: dog.off has no element"),
        ([("a.txt", b"1 2\n3 4.5\n7 8\n")], "auto", "line 2: 4.5 is not an index"),
        ([("a.txt", b"1 2\n3 x\n7 8\n")], "auto", "line 2: 'x' is not a number"),
        ([("a.txt", text(0 * TRUE - 1))], "auto", "nothing to score"),
        ([("a.vts", b"1\n2\n"), ("b.vts", b"1\n2\n3\n")], "auto", "same template"),
        ([("a.fcsv", b"")], "auto", "landmarks of one shape"),
        ([("a.csv", b"x,y,z\n1,1,90\n")] * 2, "auto", "not on cat.off"),
        ([("a.mat", b"MATLAB 7.3 MAT-file")], "auto", "-v7"),
        ([("a.npz", written(np.savez, a=TRUE, b=TRUE))], "auto", "holds 2 arrays"),
        ([("a.ply", b"ply\nformat ascii 1.0\nelement vertex 1\nend_header\n0 0 0\n")], "auto", "is a shape"),
        ([], "same-labels", "has no labels"),
        ([], "vts", "cannot have 0 files"),
        ([("h.txt", MATRICES["H1to2p"])], "homography", "for images"),
    ],
)
def test_a_wrong_file_gets_a_message_with_the_cause(files, format, message):
    with pytest.raises(HomologError, match=message):
        read_truth(RESULT, *files, format=format)


@pytest.mark.parametrize("given", [TRUE, TRUE.tolist(), tuple(TRUE), list(enumerate(TRUE))])
def test_an_array_or_a_list_is_ground_truth(given):
    assert read_truth(UNMATCHED, given).target.tolist() == TRUE.tolist()


def test_what_is_not_ground_truth_is_explained():
    with pytest.raises(InputError, match="rows of one length"):
        read_truth(RESULT, [[0, 1], [2]])
    with pytest.raises(OptionError, match="read_truth"):
        evaluation.score(RESULT, "truth.txt")


def test_scrambled_ground_truth_is_doubted():
    assert "far apart" in read_truth(RESULT, format="same-order").notes[-1]


@pytest.mark.parametrize("name", MATRICES)
def test_a_homography_reads_the_same_however_it_was_saved(name):
    truth = read_truth(PHOTOS, (name, MATRICES[name]))
    assert truth.model == "homography"
    np.testing.assert_allclose(truth.matrix / truth.matrix[2, 2], HOMOGRAPHY)


@pytest.mark.parametrize("seed", range(30))
def test_a_fundamental_matrix_is_never_taken_for_a_homography(seed):
    rng = np.random.default_rng(seed)
    camera = np.array([[3000, 0, 2000], [0, 3000, 1500], [0, 0, 1]])
    turn, shift, back = (
        Rotation.from_rotvec(rng.normal(0, 0.3, 3)).as_matrix(),
        rng.normal(size=3),
        np.linalg.inv(camera),
    )
    fundamental = back.T @ np.cross(np.eye(3), shift) @ turn @ back
    fundamental /= np.abs(fundamental).max()
    assert read_truth(PHOTOS, ("m.txt", text(fundamental, "%.4e"))).model == "fundamental"
    with suppress(InputError):  # a fixed number of decimals may leave too few digits
        assert read_truth(PHOTOS, ("m.txt", text(fundamental, "%.6f"))).model == "fundamental"
    homography = camera @ (turn + np.outer(shift, [0, 0, 0.1])) @ back
    assert read_truth(PHOTOS, ("m.txt", text(homography, "%.4e"))).model == "homography"
    with pytest.raises(InputError, match="rank 3"):
        read_truth(PHOTOS, homography, format="fundamental")


def test_images_take_only_a_matrix():
    for format in ("auto", "same-order"):
        with pytest.raises(OptionError, match="for images is one file"):
            read_truth(PHOTOS, format=format)
    with pytest.raises(InputError, match="3×3"):
        read_truth(PHOTOS, np.eye(4))


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.integers(1, 4)):
        start = int(len(data) * rng.random() ** 3)
        pieces = b"", rng.bytes(3), b"-", b"1e400", b"nan", b"\n", b",", b'"', b"9" * 20
        data[start : start + rng.choice([0, 1, 8, 10**6], p=[0.3, 0.4, 0.2, 0.1])] = pieces[rng.integers(len(pieces))]
    return bytes(data)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", [*MAPS, *MATRICES])
def test_a_damaged_file_is_scored_or_refused(name, rounds=8):
    result, rng = RESULT if name in MAPS else PHOTOS, np.random.default_rng(len(name))
    for _ in range(rounds):
        try:
            truth = read_truth(result, (name, damaged((MAPS | MATRICES)[name], rng)))
        except InputError as error:
            assert name in str(error) or "nothing to score" in str(error)
        else:
            json.dumps(evaluation.score(result, truth).summary(), allow_nan=False)
