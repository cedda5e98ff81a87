"""Files as microscopes and ImageJ save them give their frames, or a question."""

import struct
import sys
from pathlib import Path

import numpy as np
import pytest
import roifile
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from identiflow.errors import InputError
from identiflow.frap.movies.masks import read_mask
from identiflow.frap.movies.read import open_stack
from identiflow.frap.movies.selection import Selection
from identiflow.frap.movies.settings import MovieData
from identiflow.frap.movies.sources import find_movies

FRAMES = (np.arange(12)[:, None, None] * 100 + np.arange(320).reshape(16, 20)).astype(np.uint16)
GREY = {"photometric": "minisblack"}


def read(*paths, **wanted):
    with open_stack(paths, Selection(**wanted)) as stack:
        return stack.frames.compute(), stack


def written(path, *parts, **options):
    with tifffile.TiffWriter(path, **options) as file:
        for image, own in parts:
            file.write(image, **GREY | own)
    return path


LAYOUTS = {
    "plain": [(FRAMES, {"metadata": None})],
    "compressed tiles": [(FRAMES, {"compression": "lzw", "tile": (16, 16)})],
    "frame by frame": [(frame, {}) for frame in FRAMES],
    "thumbnail first": [(FRAMES[0, ::4, ::4], {}), (FRAMES, {})],
    "white is zero": [(65535 - FRAMES, {"photometric": "miniswhite"})],
    "one channel on its axis": [(FRAMES[:, None], {"metadata": {"axes": "TCYX"}})],
    "green frame by frame": [
        (np.stack([0 * frame, frame, 0 * frame], -1), {"photometric": "rgb"}) for frame in FRAMES
    ],
    "series before and after": [
        (part, {"metadata": {"axes": "TYX"}}) for part in (FRAMES[:2], FRAMES[2:])
    ],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_of_a_tiff_gives_the_same_frames(layout, tmp_path):
    frames, stack = read(written(tmp_path / "a.tif", *LAYOUTS[layout]))
    np.testing.assert_array_equal(frames, FRAMES)
    assert stack.pixel_size is None and stack.times is None


@given(st.permutations("TCZ"), st.integers(1, 2), st.integers(1, 3), st.booleans())
def test_any_channel_and_plane_in_any_order(tmp_path_factory, order, channel, plane, big_endian):
    everything = np.arange(4 * 2 * 3 * 30, dtype=np.uint16).reshape(4, 2, 3, 5, 6)
    stored = everything.transpose(*map("TCZ".index, order), 3, 4)
    path = tmp_path_factory.mktemp("ome") / "a.ome.tif"
    part = stored, {"metadata": {"axes": "".join(order) + "YX"}}
    written(path, part, byteorder="<>"[big_endian])
    frames, _ = read(path, channel=channel, plane=plane)
    np.testing.assert_array_equal(frames, everything[:, channel - 1, plane - 1])


def test_the_calibration_of_imagej_and_of_ome(tmp_path):
    metadata = {"axes": "TYX", "unit": "nm", "finterval": 250, "tunit": "ms"}
    part = FRAMES, {"metadata": metadata, "resolution": (1 / 80, 1 / 80)}
    stack = read(written(tmp_path / "a.tif", part, imagej=True))[1]
    assert stack.pixel_size == pytest.approx(0.08)
    np.testing.assert_allclose(stack.times, 0.25 * np.arange(12))
    times = np.arange(12.0) ** 2
    metadata = {"axes": "TYX", "PhysicalSizeX": 0.3, "Plane": {"DeltaT": times.tolist()}}
    stack = read(written(tmp_path / "a.ome.tif", (FRAMES, {"metadata": metadata})))[1]
    assert stack.pixel_size == pytest.approx(0.3)
    np.testing.assert_allclose(stack.times, times)


def test_an_lsm_with_its_thumbnails_and_time_stamps(tmp_path):
    path, times = tmp_path / "a.lsm", 500 + np.arange(12.0) ** 1.5
    info = np.zeros((), tifffile.TIFF.CZ_LSMINFO)
    fields = {"MagicNumber": 67127628, "StructureSize": info.nbytes, "ScanType": 3}
    fields |= {"DimensionX": 20, "DimensionY": 16, "DimensionChannels": 3, "DimensionTime": 12}
    fields |= {"VoxelSizeX": 1e-7, "VoxelSizeY": 1e-7, "OffsetTimeStamps": 100_000}
    for name, value in fields.items():
        info[name] = value
    tag = 34412, "B", info.nbytes, info.tobytes(), True
    image = {"planarconfig": "separate", "metadata": None}
    thumbnail = np.zeros((4, 4), np.uint8), {"subfiletype": 1, "metadata": None}
    pages = [(np.array([0 * frame, frame, frame // 2]), image) for frame in FRAMES]
    pages[0] = pages[0][0], image | {"extratags": [tag]}
    written(path, *(part for page in pages for part in (page, thumbnail)))
    stamps = struct.pack("<ii", 8 + times.nbytes, 12) + times.tobytes()
    path.write_bytes(path.read_bytes().ljust(100_000, b"\0") + stamps)
    frames, stack = read(path, channel=2)
    np.testing.assert_array_equal(frames, FRAMES)
    np.testing.assert_array_equal(stack.times, times)
    assert stack.pixel_size == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("parts", "option"),
    [
        ([(np.stack([FRAMES] * 2, 1), {"metadata": {"axes": "TCYX"}})], "--channel"),
        ([(np.stack([FRAMES] * 2, -1), {"planarconfig": "contig"})], "--channel"),
        ([(np.stack([FRAMES] * 2, 1), {"metadata": {"axes": "TZYX"}})], "--plane"),
        ([(FRAMES, {"metadata": {"axes": "TYX"}})] * 2, "--series"),
    ],
)
def test_a_choice_is_asked_for_by_name(parts, option, tmp_path):
    path = written(tmp_path / "a.tif", *parts)
    with pytest.raises(InputError, match=option):
        read(path)
    np.testing.assert_array_equal(read(path, **{option[2:]: 2})[0], FRAMES)


@given(st.floats(0, 0.93), st.sampled_from([{}, {"imagej": True}, {"ome": True}]))
def test_a_file_cut_anywhere_is_refused_or_whole(tmp_path_factory, share, options):
    path = written(tmp_path_factory.mktemp("cut") / "a.tif", (FRAMES, {}), **options)
    content = path.read_bytes()
    path.write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError, match="cannot be read"):
        read(path)


def test_a_huge_file_is_refused_unread(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", shape=(2000, 2048, 2048), dtype="uint8", bigtiff=True)
    with pytest.raises(InputError, match="crop it"):
        read(tmp_path / "a.tif")


def test_folders_of_frames_and_files_from_either_side_of_the_bleach(tmp_path):
    (tmp_path / "frames").mkdir()
    for number, frame in enumerate(FRAMES, 1):
        tifffile.imwrite(tmp_path / "frames" / f"t{number}.tif", frame)
    for name, part in ("a_pre", FRAMES[:2]), ("a_post", FRAMES[2:]), ("b", FRAMES):
        written(tmp_path / f"{name}.tif", (part, {}))
    movies = find_movies(MovieData(file=[tmp_path, tmp_path / "frames"]))
    assert [movie.name for movie in movies] == ["a", "b", "frames"]
    for movie in movies:
        np.testing.assert_array_equal(read(*movie.paths)[0], FRAMES)


def test_a_sample_sheet_numbers_the_series_however_it_was_saved(tmp_path):
    (tmp_path / "a.lif").touch()
    (tmp_path / "samples.csv").write_text("file,curve\na.lif,1+2\na.lif,3.0\na.lif,4.00E+00")
    movies = find_movies(MovieData(samples=tmp_path / "samples.csv"))
    assert [movie.series for movie in movies] == [(1, 2), (3,), (4,)]


def test_a_folder_of_folders_of_frames_of_which_none_may_be_missing(tmp_path):
    for cell in "ab":
        (tmp_path / cell).mkdir()
        for number, frame in enumerate(FRAMES):
            tifffile.imwrite(tmp_path / cell / f"cell2_t{number}.tif", frame)
    assert [movie.name for movie in find_movies(MovieData(file=tmp_path))] == ["a", "b"]
    (tmp_path / "b/cell2_t7.tif").unlink()
    with pytest.raises(InputError, match="lack number 7"):
        find_movies(MovieData(file=tmp_path))


def test_an_imagej_roi_and_a_mask_give_the_same_outline(tmp_path):
    inside = np.zeros((16, 20), bool)
    inside[3:9, 2:15] = True
    roifile.ImagejRoi.frompoints([[2, 3], [15, 3], [15, 9], [2, 9]]).tofile(tmp_path / "a.roi")
    box = roifile.ImagejRoi(roitype=roifile.ROI_TYPE.RECT, left=2, top=3, right=15, bottom=9)
    box.tofile(tmp_path / "b.roi")
    tifffile.imwrite(tmp_path / "a.tif", 255 * inside.astype(np.uint8))
    for name in "a.roi", "b.roi", "a.tif":
        np.testing.assert_array_equal(read_mask(tmp_path / name, (16, 20)), inside)
    with pytest.raises(InputError, match="its size is"):
        read_mask(tmp_path / "a.tif", (20, 20))


def test_a_czi(tmp_path, monkeypatch):
    """Zeiss's pylibCZIrw wrote this ramp of 3 times and 2 channels, compressed as ZEN does."""
    path = Path(__file__).with_name("ramp.czi")
    frames, stack = read(path, channel=2)
    ramp = 1000 + 100 * np.arange(3)[:, None, None] + np.arange(48).reshape(6, 8)
    np.testing.assert_array_equal(frames, ramp)
    assert stack.pixel_size == pytest.approx(0.2)
    (tmp_path / "cut.czi").write_bytes(path.read_bytes()[:2000])
    with pytest.raises(InputError, match="cut short"):
        read(tmp_path / "cut.czi")
    monkeypatch.setitem(sys.modules, "czifile", None)
    with pytest.raises(InputError, match=r"identiflow\[microscopes\]"):
        read(path)


def test_a_real_lif_and_a_real_nd2(shared):
    folder = shared / "data/microscope"
    frames, stack = read(folder / "cluster.nd2", channel=1, plane=2)
    assert frames.shape == (3, 31, 38) and stack.pixel_size == pytest.approx(0.1678, abs=1e-4)
    np.testing.assert_allclose(np.diff(stack.times), 10.65, atol=0.02)
    with pytest.raises(InputError, match="3 series"):
        read(folder / "wavelength_sweep.lif")
    frames, stack = read(folder / "wavelength_sweep.lif", series=3, channel=2, plane=2)
    assert frames.shape == (2, 64, 64) and stack.times[1] > stack.times[0]
