import pytest

import capscore
from capscore.analysis import pictures

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")


@pytest.fixture
def address(tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "EMBEDDED_BYTES", 0)

    def find(files, *names):
        for name in files:
            path = tmp_path / "pictures" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(b"picture")
        return pictures.Pictures(tmp_path / "pictures").addresses([names], tmp_path / "r.html")[0]

    return find


@pytest.mark.parametrize(
    ("files", "names", "found"),
    [
        (["cat.JPG", "cat.txt"], ["cat"], "cat.JPG"),
        (["val/COCO_val2014_000000000042.jpg"], [42], "val/COCO_val2014_000000000042.jpg"),
        (["42.png", "other_42.png"], [42], "42.png"),
        (["a.jpg", "b.jpg"], [7, "elsewhere/b.jpg"], "b.jpg"),
        (["COCO_042.jpg", "COCO_099.jpg"], [42, "COCO_099.jpg"], "COCO_099.jpg"),
        (["000042.jpg"], [42, "COCO_042.jpg"], "000042.jpg"),
        (["a/1.jpg", "b/1.jpg"], ["b/1"], "b/1.jpg"),
        (["1.jpg", "1.png"], [1], "1.jpg"),
        (["a #1 50%.png"], ["a #1 50%"], "a%20%231%2050%25.png"),
    ],
)
def test_pictures_are_found_by_name_or_number(address, files, names, found):
    assert address(files, *names) == f"pictures/{found}"


@pytest.mark.parametrize(
    ("files", "name"),
    [
        (["a/1.jpg", "b/1.jpg"], 1),
        (["1.jpg"], "scene/1"),
        (["other_3.jpg"], "clip_3.jpg"),
        (["in.png", "../out.png"], "../out.png"),
    ],
)
def test_no_picture_is_guessed_or_taken_from_outside(address, files, name):
    with pytest.warns(capscore.CapscoreWarning, match="1 of 1 items have no picture"):
        assert address(files, name) is None
