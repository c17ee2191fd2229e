"""Finding and fetching SPICE's grammar. Repositories are servers on loopback."""

import io
import logging
import pickle
import socket
import sys
import threading
import traceback
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import capscore
import tiny_data
from capscore import CapscoreWarning, ResourceError, resources
from capscore.cli import main
from capscore.metrics import Spice
from capscore.resources import sources, stanford
from capscore.resources.stanford import _beside_pycocoevalcap

PATH = f"edu/stanford/nlp/stanford-corenlp/3.6.0/{stanford.JAR}"


@pytest.fixture(scope="module")
def grammar():
    return tiny_data.real_grammar()


@pytest.fixture(scope="module")
def jar(grammar):
    contents = io.BytesIO()
    with zipfile.ZipFile(contents, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(stanford.MEMBER, grammar)
    return contents.getvalue()


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    tiny_data.isolate(monkeypatch, tmp_path)
    wheel = tiny_data.write_wheel(tmp_path / "wheel")
    monkeypatch.setattr(sources, "installed", lambda: iter([wheel]))
    monkeypatch.setenv("no_proxy", "127.0.0.1")


class Repository(BaseHTTPRequestHandler):
    def do_GET(self):
        server, wanted = self.server, self.headers["Range"]
        if self.path != f"/{PATH}":
            return self.send_error(404)
        if server.refusal:
            server.answers.append(server.refusal)
            return self.send_error(server.refusal)
        status, body = 200, server.jar
        if wanted and server.ranges:
            first, last = map(int, wanted.removeprefix("bytes=").split("-"))
            status, body = (206, body[first : last + 1]) if first < len(body) else (416, b"")
        server.answers.append(status)
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return self.wfile.write(body[:100_000] if status in server.cut else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(jar, monkeypatch, tmp_path):
    (member,) = zipfile.ZipFile(io.BytesIO(jar)).infolist()
    start = 30 + len(member.filename)
    monkeypatch.setattr(stanford, "MEMBER_BYTES", range(start, start + member.compress_size))
    with ThreadingHTTPServer(("127.0.0.1", 0), Repository) as server:
        server.jar, server.ranges, server.cut, server.answers = jar, True, (), []
        server.refusal = None
        server.handle_error = lambda *_: None
        tiny_data.set_repository(tmp_path, f"http://127.0.0.1:{server.server_port}/")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def find():
    return stanford.find(resources.cache_folder(), patient=False)


def score(metric="spice"):
    return capscore.score(["a wet dog"], [["a dog"]], metric)


def test_the_member_alone_is_fetched_once_and_damage_is_repaired_without_a_network(server):
    assert "stanford-pcfg" in score().signature
    whole = resources.grammar_path().read_bytes()
    for damaged in whole[:-9], whole[:5000] + bytes([whole[5000] ^ 1]) + whole[5001:]:
        resources.grammar_path().write_bytes(damaged)
        resources._opened.clear()
        assert score(Spice(exact=True))["SPICE"] == 2 / 3
        assert resources.grammar_path().read_bytes() == whole
    assert server.answers == [206]


@pytest.mark.parametrize(
    ("fault", "answers"),
    [("no ranges", [200, 200]), ("moved", [206, 200]), ("short", [416, 200])],
)
def test_the_whole_jar_is_the_fallback(fault, answers, grammar, server, monkeypatch):
    server.ranges = fault != "no ranges"
    if fault in ("moved", "short"):
        start = 999 if fault == "moved" else 10**8
        monkeypatch.setattr(stanford, "MEMBER_BYTES", range(start, start + 999))
    assert find() == grammar
    assert server.answers == answers


def test_a_cut_part_is_asked_for_once_more_and_the_jar_never(server):
    server.cut = (206,)
    with pytest.raises(ResourceError, match="central: status 206, but only"):
        find()
    assert server.answers == [206, 206]


@pytest.mark.parametrize("status", [401, 403, 404, 429, 503])
def test_a_refusal_is_reported_by_its_status(status, server):
    server.refusal = status
    with pytest.raises(ResourceError, match=f"central: status {status}"):
        find()
    assert server.answers == [status]


@pytest.mark.parametrize("fault", ["cut", "damaged"])
def test_a_bad_download_leaves_nothing_and_the_next_try_works(fault, grammar, server, tmp_path):
    good = server.jar
    if fault == "cut":
        server.cut = (200, 206)
    else:
        server.jar = good[:9999] + bytes([good[9999] ^ 1]) + good[10_000:]
    with pytest.raises(ResourceError, match=r"(?s)download failed .central: .*data import"):
        resources.grammar()
    assert [path.suffix for path in resources.cache_folder().iterdir()] in ([], [".lock"])
    assert not (tmp_path / "m2").exists()
    server.jar, server.cut = good, ()
    assert find() == grammar


def test_local_copies_come_first_and_a_damaged_one_is_passed_over(
    grammar, jar, monkeypatch, tmp_path
):
    monkeypatch.setattr(stanford, "_beside_pycocoevalcap", _beside_pycocoevalcap)
    import capscore.resources.maven  # noqa: F401

    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    theirs, mavens = tmp_path / "pycocoevalcap/spice/lib" / stanford.JAR, tmp_path / "m2" / PATH
    for path in theirs, mavens:
        path.parent.mkdir(parents=True)
    theirs.write_bytes(jar)
    assert find() == stanford.read(tmp_path) == stanford.read(theirs.parents[2]) == grammar
    theirs.write_bytes(jar[:-99])
    with pytest.raises(ResourceError, match="A local copy is unusable"):
        find()
    mavens.write_bytes(jar)
    assert find() == grammar


def test_a_damaged_grammar_is_refused(grammar, tmp_path):
    for damaged in b"", grammar[:-1], grammar + b"\0", grammar[:99] + b"?" + grammar[100:]:
        (tmp_path / stanford.FILE).write_bytes(damaged)
        with pytest.raises(ResourceError, match="SHA-256"):
            stanford.read(tmp_path)


def test_without_a_writable_folder_the_grammar_stays_in_memory(server, monkeypatch, tmp_path):
    monkeypatch.setenv("CAPSCORE_HOME", str(tmp_path / "jgo.conf" / "below a file"))
    with pytest.warns(CapscoreWarning, match="grammar cannot be saved"):
        assert resources.grammar().parse([["hay"]], 1)


def test_a_failed_connection_is_reported_by_its_own_cause(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        tiny_data.set_repository(tmp_path, f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(ResourceError, match=r"central: [^/]*(refused|timed out)"):
            resources.grammar()


@pytest.mark.timeout(60)
def test_a_silent_network_is_given_up(monkeypatch, tmp_path):
    monkeypatch.setattr(stanford, "IMPATIENT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        tiny_data.set_repository(tmp_path, f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(ResourceError, match="timed out"):
            score()


def add_the_component():
    import spacy

    import capscore._spice.component  # noqa: F401

    spacy.blank("en").add_pipe("capscore_parser")


@pytest.mark.parametrize(
    "road",
    [
        score,
        lambda: score(None),
        lambda: score("spider"),
        lambda: score(pickle.loads(pickle.dumps(Spice()))),
        lambda: Spice().check(),
        lambda: capscore.scene_graph("a dog"),
        lambda: capscore.Scorer([["a dog"]], "spice"),
        lambda: capscore.Accumulator("spice"),
        lambda: capscore.TextReward([["a dog"]], "spice"),
        lambda: capscore.compare({"a": ["a dog"], "b": ["a cat"]}, [["a dog"]], "spice"),
        add_the_component,
    ],
)
def test_without_the_grammar_there_is_no_spice(road):
    with pytest.raises(ResourceError, match=r"(?s)data fetch.*data import.*spice-approx"):
        road()


def test_the_remedies_work_and_need_no_new_process(grammar, server, tmp_path):
    server.refusal = 503
    with pytest.raises(ResourceError) as raised:
        score()
    instead = str(raised.value).rpartition("--metrics ")[2].split()[0]
    with pytest.warns(CapscoreWarning, match="CIDEr"):
        assert score(instead)["SPICE-approx"] == 2 / 3
    (tmp_path / stanford.FILE).write_bytes(grammar)
    assert main(["data", "import", str(tmp_path / stanford.FILE)]) == 0
    assert score()["SPICE"] == 2 / 3


@pytest.mark.filterwarnings("error")
def test_the_approximation_and_given_graphs_ask_for_no_grammar(server):
    assert score("spice-approx")["SPICE-approx"] == 2 / 3
    assert capscore.scenegraph.score_graphs([[("dog",)]], [[[("dog",)]]])["SPICE"] == 1
    assert server.answers == []


def test_unreadable_settings_are_named(tmp_path):
    (tmp_path / "jgo.conf").write_text("no section")
    with pytest.raises(ResourceError, match="jgo's settings"):
        find()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("central = http://me:sesame@{}", "intact"),
        ("central = http://me:sesame@{}/elsewhere", "status 404"),
        ("central = http://me:x%40sesame@{}", "as %%"),
        ("central = http://me:x/sesame@{}", "Percent-encode"),
        ("central = me:sesame@{}", "http or https"),
        ("central = nowhere\n= http://me:sesame@{}", "name = value"),
    ],
)
def test_a_mirrors_password_is_in_no_traceback_or_log(line, cause, server, caplog, tmp_path):
    server.ranges, server.jar = False, b"not a jar"
    line = line.format(f"127.0.0.1:{server.server_port}")
    (tmp_path / "jgo.conf").write_text(f"[repositories]\n{line}\n")
    with caplog.at_level(logging.DEBUG), pytest.raises(ResourceError, match=cause) as raised:
        find()
    assert "sesame" not in "".join(traceback.format_exception(raised.value)) + caplog.text
