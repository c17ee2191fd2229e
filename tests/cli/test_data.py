import json

import pytest

import tiny_data
from capscore import resources
from capscore.cli import main
from capscore.resources import sources, stanford


@pytest.fixture(scope="module")
def grammar():
    return tiny_data.real_grammar()


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    tiny_data.isolate(monkeypatch, tmp_path)


def state(capsys, *arguments):
    assert main(["data", *arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)["state"]


def test_status_follows_import_damage_and_fetch(capsys, monkeypatch, tmp_path):
    wheel = tiny_data.write_wheel(tmp_path / "a folder")
    assert state(capsys) == "missing"
    assert not resources.cache_folder().exists()
    assert state(capsys, "import", str(wheel)) == "ready"
    resources.lexicon_path().write_bytes(resources.lexicon_path().read_bytes()[:-1] + b"!")
    assert state(capsys, "status") == "unusable"
    assert main(["data"]) == 0
    assert "checksum is wrong" in capsys.readouterr().out
    monkeypatch.setattr(sources, "installed", lambda: iter([wheel]))
    assert main(["data", "fetch"]) == 2
    assert f"capscore data import {stanford.FILE}" in capsys.readouterr().err
    assert state(capsys) == "ready"


def test_fetch_fails_without_the_lexicon_and_still_prepares_the_grammar(grammar, capsys):
    resources.cache_folder().mkdir()
    (resources.cache_folder() / stanford.FILE).write_bytes(grammar)
    assert main(["data", "fetch"]) == 2
    assert f"capscore data import {sources.WHEEL}" in capsys.readouterr().err
    assert resources.grammar_path().exists()


def test_the_grammar_is_imported_reported_and_repaired(grammar, capsys, tmp_path):
    def grammar_state(*arguments):
        assert main(["data", *arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)["grammar"]["state"]

    assert grammar_state("import", str(tiny_data.write_wheel(tmp_path))) == "missing"
    (tmp_path / "copied").write_bytes(grammar)
    assert grammar_state("import", str(tmp_path / "copied")) == "ready"
    resources.grammar_path().write_bytes(resources.grammar_path().read_bytes()[:-1])
    assert grammar_state() == "unusable"
    assert grammar_state("fetch") == "ready"


@pytest.mark.parametrize("name", ["absent.whl", "cut.whl", "index"])
def test_importing_something_else_names_it_and_the_remedy(name, capsys, tmp_path):
    (tmp_path / "cut.whl").write_bytes(tiny_data.write_wheel(tmp_path).read_bytes()[:300])
    assert main(["data", "import", str(tmp_path / name)]) == 2
    message = capsys.readouterr().err
    assert name in message
    assert "pip download" in message
    assert not resources.lexicon_path().exists()


def test_a_cache_that_cannot_be_saved_is_an_error(capsys, monkeypatch, tmp_path):
    wheel = tiny_data.write_wheel(tmp_path)
    monkeypatch.setenv("CAPSCORE_HOME", str(wheel))
    assert main(["data", "import", str(wheel)]) == 2
    assert "Set CAPSCORE_HOME" in capsys.readouterr().err
