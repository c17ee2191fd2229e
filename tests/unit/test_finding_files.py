"""Which files a pattern stands for."""

import os

import fsspec
import pytest

import capscore
from capscore import InputError
from capscore.readers import absolute, find_files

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


@pytest.mark.parametrize("source", ["out", "out/*", "out/**", "out/**/*.jsonl", "out/*/*.jsonl"])
def test_attempts_that_spark_gave_up_are_not_read(found, source):
    names = "out/a/0.jsonl", "out/_temporary/1.jsonl", "out/_temporary/0/attempt_1/0.jsonl"
    assert found(source, *names, "out/a_$folder$", "out/_committed_17") == ["out/a/0.jsonl"]


@pytest.mark.parametrize("source", ["out", "out/*", "out/*.jsonl"])
def test_a_part_whose_name_starts_with_an_underscore_counts(found, source):
    names = "_Xk3.jsonl", "aYk3.jsonl", "_SUCCESS", "_settings.yaml", "_metadata.jsonl"
    assert found(source, *(f"out/{n}" for n in names)) == ["out/_Xk3.jsonl", "out/aYk3.jsonl"]


def test_a_pattern_that_matches_both_parts_and_folders_of_parts_stops(found):
    assert found("out*", "out-logs/a.log", "out1.jsonl") == ["out1.jsonl"]
    with pytest.raises(InputError, match=r"also the folder of .*out0/a\.jsonl"):
        found("out*", "out0/a.jsonl")
    assert found("out*.jsonl") == ["out1.jsonl"]


@pytest.mark.parametrize("source", ["t", "t/**/*.parquet", "t/split=a", "t/*/*.parquet", "*"])
def test_a_delta_lake_table_is_refused(found, source):
    with pytest.raises(InputError, match="t is a Delta Lake table"):
        found(source, "t/_delta_log/00.json", "t/split=a/old.parquet", "t/split=a/new.parquet")


@pytest.mark.parametrize("source", ["set", "set/test"])
def test_a_folder_from_save_to_disk_is_refused(found, source):
    names = "dataset_dict.json", "test/state.json", "test/dataset_info.json", "test/data-0.arrow"
    with pytest.raises(InputError, match="load_from_disk"):
        found(source, *(f"set/{name}" for name in names))


def test_a_tilde_is_the_home_of_whoever_names_the_files(here, monkeypatch):
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(here.parent))
    (here.parent / "a.txt").write_text("a dog")
    assert absolute("~/*.txt") == str(here.parent / "*.txt")
    assert absolute("file://b.txt") == absolute("b.txt") == str(here / "b.txt")
    assert absolute("s3://bucket/~") == "s3://bucket/~"
    for source in "~/a.txt", "~/*.txt":
        assert [b"".join(file.blocks()) for file in find_files(source)] == [b"a dog"]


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
