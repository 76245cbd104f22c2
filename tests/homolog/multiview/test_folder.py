import io
import shutil

import numpy as np
import PIL.Image
import pycolmap
import pytest
from PIL.ExifTags import GPS, IFD, Base
from scipy.spatial.transform import Rotation

import homolog
from homolog.core.errors import InputError, OptionError
from homolog.synthetic.examples.photo_set import example_cameras, example_photos
from homolog_cli.main import main

COUNT, SIZE, KEYPOINTS = 5, (480, 360), 600
VIEWS = ("yard-01.jpg", "yard-02.jpg", "yard-03.jpg", "yard-04.jpg", "zé two/yard 05.JPG")
ON_ITS_SIDE = VIEWS[2]


def with_exif(data, orientation):
    exif, stream, picture = PIL.Image.Exif(), io.BytesIO(), PIL.Image.open(io.BytesIO(data))
    exif.update({Base.Make: "Maker", Base.Model: "One", Base.Orientation: orientation})
    exif.get_ifd(IFD.Exif)[Base.FocalLengthIn35mmFilm] = 38  # 527 pixels, where the truth is 528
    place = {GPS.GPSLatitudeRef: "S", GPS.GPSLatitude: (12.0, 30.0, 0.0), GPS.GPSAltitude: 80.0}
    exif.get_ifd(IFD.GPSInfo).update(place | {GPS.GPSLongitudeRef: "E", GPS.GPSLongitude: (7.0, 15.0, 0.0)})
    picture.rotate(90 * (orientation == 6), expand=True).save(stream, "JPEG", quality=95, exif=exif)
    return stream.getvalue()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    *views, stranger = example_photos(COUNT, SIZE)
    (folder / "zé two").mkdir()
    for name, view in zip(VIEWS, views, strict=True):
        (folder / name).write_bytes(with_exif(view.data, 6 if name == ON_ITS_SIDE else 1))
    PIL.Image.open(io.BytesIO(stranger.data)).save(folder / "elsewhere.webp")
    PIL.Image.new("L", SIZE).save(folder / "blank.png")
    for name, data in ("notes.txt", b"1 2"), ("cut.jpg", stranger.data[:2000]), (".DS_Store", b"x"):
        (folder / name).write_bytes(data)
    return folder


@pytest.fixture(scope="module")
def matched(folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("out") / "new" / "database.db"
    return homolog.match_photos(folder, path, keypoints=KEYPOINTS), path


@pytest.fixture
def two(folder, tmp_path):
    (tmp_path / "two").mkdir()
    for name in VIEWS[:2]:
        PIL.Image.open(folder / name).save(tmp_path / "two" / name.replace("jpg", "png"))
    return tmp_path / "two"


def test_it_names_what_is_skipped_and_what_joins_nothing(matched):
    found, path = matched
    assert found.groups == (VIEWS,) and len(found.pairs) == 10
    assert found.isolated == ("blank.png", "elsewhere.webp")
    assert list(found.skipped) == ["cut.jpg", "notes.txt"] and "cut short" in found.skipped["cut.jpg"]
    assert list(path.parent.iterdir()) == [path]


def test_cameras_and_positions_come_from_exif(matched):
    with pycolmap.Database.open(matched[1]) as database:
        cameras = {image.name: database.read_camera(image.camera_id) for image in database.read_all_images()}
        positions = [prior.position for prior in database.read_all_pose_priors()]
    assert len({cameras[name].camera_id for name in VIEWS}) == 2
    assert (cameras[ON_ITS_SIDE].height, cameras[ON_ITS_SIDE].width) == SIZE
    assert all(cameras[name].has_prior_focal_length and abs(cameras[name].focal_length - 527) < 1 for name in VIEWS)
    assert cameras["blank.png"].camera_id != cameras["elsewhere.webp"].camera_id
    assert not cameras["blank.png"].has_prior_focal_length
    np.testing.assert_allclose(positions, [[-12.5, 7.25, 80]] * COUNT)


def test_the_mapper_finds_the_true_poses_from_long_sub_pixel_tracks(matched, folder, tmp_path):
    (model,) = pycolmap.incremental_mapping(matched[1], folder, tmp_path, {"num_threads": 1, "random_seed": 0}).values()
    assert model.compute_mean_reprojection_error() < 0.15 and model.compute_mean_track_length() > 4
    poses = {image.name: image.cam_from_world().rotation.matrix() for image in model.images.values()}
    poses[ON_ITS_SIDE] = Rotation.from_euler("z", 90, degrees=True).as_matrix() @ poses[ON_ITS_SIDE]
    lens = np.array([[528, 0, 239.5], [0, 528, 179.5], [0, 0, 1]])
    truth = [np.linalg.solve(lens, camera[:, :3]) for camera in example_cameras(COUNT, SIZE)]
    for name, true in zip(VIEWS, truth, strict=True):
        assert np.degrees(Rotation.from_matrix(poses[name] @ poses[VIEWS[0]].T @ truth[0] @ true.T).magnitude()) < 0.2


def test_a_stop_leaves_an_earlier_database_whole(matched, two, tmp_path):
    path = shutil.copyfile(matched[1], tmp_path / "database.db")

    def stop(stage, done):
        if stage == "Writing the database":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        homolog.match_photos(two, path, keypoints=KEYPOINTS, progress=stop)
    assert path.read_bytes() == matched[1].read_bytes() and sorted(tmp_path.iterdir()) == [path, two]


def test_the_command_replaces_a_database_and_can_share_the_camera(matched, two, capsys):
    path = shutil.copyfile(matched[1], two / "database.db")
    assert main(["photos", str(two), "-o", str(path), "--same-camera", "--keypoints", "300"]) == 0
    shown = capsys.readouterr()
    assert "Joined 2 of 2 photos" in shown.out and "Skipped" not in shown.err
    with pycolmap.Database.open(path) as database:
        assert (database.num_images(), database.num_cameras(), database.num_verified_image_pairs()) == (2, 1, 1)


def test_it_writes_over_nothing_but_a_closed_database(matched, two, tmp_path):
    path = shutil.copyfile(matched[1], tmp_path / "database.db")
    with pycolmap.Database.open(path), pytest.raises(OptionError, match="open in another program"):
        homolog.match_photos(two, path)
    for output, cause in (two / "yard-01.png", "not a database"), (two, "is a folder"):
        with pytest.raises(OptionError, match=cause):
            homolog.match_photos(two, output)


def test_a_set_that_gives_no_pair_is_refused_with_its_cause(folder, two, tmp_path):
    path = tmp_path / "database.db"
    (two / "yard-02.png").rename(two / "yard-02.heic")
    with pytest.raises(InputError, match=r"fewer than 2 photos.*yard-02\.heic is not a JPEG"):
        homolog.match_photos(two, path, keypoints=KEYPOINTS)
    shutil.copy(folder / "elsewhere.webp", two)
    with pytest.raises(InputError, match="No two photos"):
        homolog.match_photos(two, path, keypoints=KEYPOINTS)
    with pytest.raises(InputError, match="not a folder"):
        homolog.match_photos(two / "missing", path)
    assert not path.exists()
