"""Which files a pattern stands for."""

import os
import warnings

import fsspec
import pytest

import capscore
from capscore import CapscoreWarning, InputError
from capscore.readers import find_files

needs_links = pytest.mark.skipif(os.name != "posix", reason="makes symbolic links")


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A working folder whose own name would be a pattern."""
    (folder := tmp_path / "run[1]").mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(params=["local", "remote"])
def found(request, here):
    """Makes the files, and gives those of a pattern by their relative names."""
    start = "" if request.param == "local" else f"memory://{here.parent.name}/"

    def find(pattern, *names):
        for name in names:
            with fsspec.open(start + name, "w", auto_mkdir=True) as file:
                file.write("a dog")
        top = "run[1]/" if request.param == "local" else f"{here.parent.name}/"
        return [file.name.rpartition(top)[2] for file in find_files(start + pattern)]

    return find


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("out/**/*.jsonl", ["out/a/0.jsonl", "out/b/1.jsonl"]),
        ("out/*/*", ["out/a/0.jsonl", "out/b/1.jsonl"]),
        ("out/**", ["out/a/0.jsonl", "out/b/1.jsonl"]),
        ("out/*", ["out/a/0.jsonl", "out/b/1.jsonl"]),
        ("out/[b]", ["out/b/1.jsonl"]),
        ("out/.copies/*.jsonl", ["out/.copies/0.jsonl"]),
        ("out/.c*/*.jsonl", ["out/.copies/0.jsonl"]),
        ("out/*/_*", ["out/a/_SUCCESS"]),
    ],
)
def test_markers_and_hidden_folders_are_read_only_if_named(found, pattern, expected):
    names = "a/0.jsonl", "a/_SUCCESS", "b/1.jsonl", ".copies/0.jsonl", "_SUCCESS"
    assert found(pattern, *(f"out/{name}" for name in names)) == expected


def test_folders_beside_files_are_left_out_with_a_warning(found):
    with pytest.warns(CapscoreWarning, match="folders such as .*out0 are not read"):
        assert found("out*", "out0/a.jsonl", "out1.jsonl") == ["out1.jsonl"]
    warnings.simplefilter("error")
    with pytest.raises(CapscoreWarning):
        found("out*")


@needs_links
def test_a_wildcard_follows_a_link_to_a_folder(here):
    for folder in "runs/a", "elsewhere":
        (here / folder).mkdir(parents=True)
        (here / folder / "out.txt").write_text("a dog")
    (here / "runs/b").symlink_to(here / "elsewhere")
    names = [file.name for file in find_files("runs/*/out.txt")]
    assert names == [str(here / "runs" / run / "out.txt") for run in "ab"]


@needs_links
def test_a_shard_that_is_a_link_to_nothing_is_an_error(here):
    (here / "0.jsonl").write_text('{"candidate": "a dog", "references": ["a dog"]}\n')
    (here / "1.jsonl").symlink_to("gone")
    with pytest.raises(InputError, match=r"cannot read .*1\.jsonl"):
        capscore.score("*.jsonl", metrics="bleu")
