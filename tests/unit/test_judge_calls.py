"""What servers do to a judge, what becomes of its key, and its store of replies."""

import json
import logging
import pickle
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from pathlib import Path

import pytest

import capscore
from capscore.metrics import Judge
from capscore.metrics.judge import calls, secret
from capscore.metrics.judge import server as client
from judge_server import PROMPT, completion, error, first_digit, serving

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

FIXTURE = Path(__file__).parents[1] / "fixtures" / "judge-replies-1"
KEY = "sk-open/sesame-0123"


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setattr(client, "FIRST_WAIT", 0.001)
    with serving(tmp_path / "replies") as mock:
        yield mock


def scores(judge, captions=("1", "2", "3")):
    return capscore.score(list(captions), metrics=judge).per_item["Judge"].tolist()


def numbered(count):
    return [f"{n % 6} at {n}" for n in range(count)]


def for_second(answer):
    return lambda prompt: answer if prompt.endswith("2") else first_digit(prompt)


def dropping(handler):
    handler.connection.shutdown(socket.SHUT_RDWR)


def cut_short(handler):
    handler.wfile.write(b'HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"choices"')


TRANSIENT = {
    **{str(status): error(status) for status in (408, 409, 500, 502, 504)},
    "rate limit": error(429, code="rate_limit_exceeded"),
    "slow down": error(429, "Too many tokens for your context window tier.", code="slow_down"),
    "llama.cpp loading": error(503, "Loading model", type="unavailable_error", code=503),
    "llama.cpp given a picture": error(500, "image input is not supported", code=500),
    "Ollama's full queue": (503, {"error": "server busy"}, {}),
    "HTML in a 200": (200, "<html>Sign in</html>", {}),
    "an error in a 200": error(200, code=502),
    "no choices": (200, {"choices": []}, {}),
    "no object": (200, "null", {}),
    "an aborted reply": completion("2", "abort"),
    "a dropped connection": dropping,
    "a body that is cut short": cut_short,
}


@pytest.mark.parametrize("answer", TRANSIENT.values(), ids=TRANSIENT)
def test_transient_errors_are_retried_within_a_bound_and_never_stored(server, answer):
    server.answer = for_second(answer)
    with pytest.raises(capscore.ResourceError, match=r"1 of 3 candidates: 1 unanswered \(item 1"):
        scores(server.judge(retries=2))
    assert len(server.calls) == 2 + 3
    answers = iter([answer, completion("2")])
    server.answer = lambda _: next(answers)
    assert scores(server.judge()) == [1, 2, 3]
    assert len(server.calls) == 5 + 2


VLLM = {"message": "This model's maximum context length is 4096 tokens.", "code": 400}
OF_ONE_ITEM = {
    "OpenAI": (error(400, code="context_length_exceeded", param="messages"), "too long"),
    "llama.cpp": (error(400, type="exceed_context_size_error", code=400), "too long"),
    "vLLM": ((400, {"error": VLLM}, {}), "too long"),
    "old vLLM": ((400, {"object": "error", **VLLM}, {}), "too long"),
    "413": ((413, "<html>Too large</html>", {}), "too long"),
    "a filter": (error(400, code="content_filter"), "refused"),
    "another 400": (error(400, "The model cannot read this."), "rejected"),
}


@pytest.mark.parametrize(("answer", "kind"), OF_ONE_ITEM.values(), ids=OF_ONE_ITEM)
def test_an_item_that_is_turned_down_is_not_retried_or_stored(server, answer, kind):
    server.answer = for_second(answer)
    with pytest.raises(capscore.CapscoreError, match=f"1 of 3 candidates: 1 {kind}"):
        scores(server.judge())
    server.answer = first_digit
    assert scores(server.judge()) == [1, 2, 3]
    assert len(server.calls) == 3 + 1


WITHOUT_A_SCORE = {
    "length": (completion("2", "length"), "cut off"),
    "tool_calls": (completion("2", "tool_calls"), "cut off"),
    "no finish": (completion("2", None), "cut off"),
    "content_filter": (completion("2", "content_filter"), "refused"),
    "refusal": (completion(None, message={"refusal": "No."}), "refused"),
    "null": (completion(None), "without content"),
    "reasoning": (completion(None, message={"reasoning": "2"}), "without content"),
    "reasoning_content": (completion("", message={"reasoning_content": "2"}), "without content"),
    "prose": (completion("I give it 2."), "unreadable"),
    "out of bounds": (completion("87"), "unreadable"),
}


@pytest.mark.parametrize(("answer", "kind"), WITHOUT_A_SCORE.values(), ids=WITHOUT_A_SCORE)
def test_a_reply_without_a_score_is_an_error_and_is_paid_for_once(server, answer, kind):
    server.answer = for_second(answer)
    for _ in range(2):
        with pytest.raises(capscore.ResourceError, match=f"1 of 3 candidates: 1 {kind}"):
            scores(server.judge())
    assert len(server.calls) == 3


def test_thoughts_in_both_places_are_not_scored_and_a_new_parser_is_free(server):
    thoughts = {"reasoning_content": "Score: 1"}
    server.answer = lambda _: completion("<think>Score: 1</think>Score: 4", message=thoughts)
    with pytest.raises(capscore.ResourceError, match=r"3 unreadable.*costs no call"):
        scores(server.judge())
    assert scores(server.judge(parse=r"Score: (\d)")) == [4, 4, 4]
    assert len(server.calls) == 3


def test_a_prompt_that_the_server_cut_is_not_scored(server):
    server.answer = lambda _: completion("5", usage={"prompt_tokens": 4096})
    assert scores(server.judge(), ["dog " * 3000]) == [5]
    with pytest.raises(capscore.InputError, match="read 4,096 tokens of a 5,002-word prompt"):
        scores(server.judge(), ["dog " * 5000])


def test_swapped_weights_draw_a_remark(server):
    assert capscore.score(["1"], metrics=server.judge()).warnings == []
    server.answer = lambda _: completion("2", model="large")
    (remark,) = capscore.score(["1", "2"], metrics=server.judge()).warnings
    assert "2 models: 'large', 'small'" in remark


FATAL = {
    "401": (error(401), "refuses the key"),
    "402": (error(402), "quota"),
    "403": (error(403), "status 403"),
    "404": ((404, "<html>Not found</html>", {}), "status 404.*Check base_url"),
    "quota": (error(429, type="insufficient_quota"), "quota"),
    "credit": (error(429, code="credit_balance_exhausted"), "quota"),
    "spend limit": (error(429, code="project_spend_limit_exceeded"), "quota"),
    "temperature": (error(400, param="temperature"), "rejects temperature"),
    "max_tokens": (error(400, param="max_tokens"), "rejects max_tokens"),
    "named in the message": (error(422, "max_tokens must be 1 or more"), "rejects max_tokens"),
    "a long pause": (error(429, headers={"Retry-After": 121}), "pause of 121 seconds"),
}


@pytest.mark.parametrize(("answer", "message"), FATAL.values(), ids=FATAL)
def test_what_no_call_would_survive_stops_all_work(server, answer, message):
    server.answer = lambda _: answer
    judge = server.judge(concurrency=2, on_failure="minimum", request={"max_tokens": 0})
    with pytest.raises(capscore.ResourceError, match=message):
        scores(judge, numbered(50))
    assert len(server.calls) <= 2


def test_a_reply_that_is_on_its_way_is_stored_when_the_quota_ends(server):
    both = threading.Barrier(2, timeout=30)

    def answer(prompt):
        both.wait()
        if prompt.endswith("2"):
            return error(429, type="insufficient_quota")
        time.sleep(0.3)
        return first_digit(prompt)

    server.answer = answer
    with pytest.raises(capscore.ResourceError, match="quota"):
        scores(server.judge(), ["1", "2"])
    assert scores(server.judge(), ["1"]) == [1]
    assert len(server.calls) == 2


def test_a_server_that_is_down_or_always_fails_is_given_up(server):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        judge = server.judge(base_url=f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(capscore.ResourceError, match="cannot be reached"):
            scores(judge, numbered(500))
    server.answer = lambda _: error(500)
    with pytest.raises(capscore.ResourceError, match="calls in a row failed"):
        scores(server.judge(retries=0, concurrency=1, on_failure="minimum"), numbered(500))
    assert len(server.calls) == calls.MOST_FAILURES_IN_A_ROW


@pytest.mark.parametrize("header", ["Retry-After", "retry-after-ms", "date"])
def test_the_pause_that_a_server_asks_for_is_kept(server, header):
    values = {"Retry-After": 0.3, "retry-after-ms": 300}
    later = {"Retry-After": formatdate(time.time() + 2, usegmt=True)}
    answers = iter([error(429, headers={header: values[header]} if header in values else later)])
    times = []

    def answer(prompt):
        times.append(time.monotonic())
        return next(answers, None) or first_digit(prompt)

    server.answer = answer
    assert scores(server.judge(), ["4"]) == [4]
    assert times[1] - times[0] >= 0.3


def trickling(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
    while True:
        handler.wfile.write(b"1\r\n \r\n")
        time.sleep(0.02)


@pytest.mark.timeout(60)
@pytest.mark.parametrize("answer", [lambda handler: handler.rfile.read(1), trickling])
def test_a_call_that_never_ends_times_out(server, answer):
    server.answer = lambda _: answer
    with pytest.raises(capscore.ResourceError, match="1 unanswered"):
        scores(server.judge(timeout=0.3, retries=1), ["1"])
    assert len(server.calls) == 2


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_not_followed(server, status, tmp_path):
    with serving(tmp_path) as other:
        server.answer = lambda _: (status, "", {"Location": f"{other.url}/chat/completions"})
        with pytest.raises(capscore.ResourceError, match="follows no redirect"):
            scores(server.judge(api_key=KEY))
        assert other.calls == []


def test_calls_run_side_by_side_up_to_the_limit(server):
    four, running, most = threading.Barrier(4, timeout=30), [], []

    def answer(prompt):
        running.append(prompt)
        most.append(len(running))
        four.wait()
        running.remove(prompt)
        return first_digit(prompt)

    server.answer = answer
    assert scores(server.judge(concurrency=4), numbered(12)) == [0, 1, 2, 3, 4, 5] * 2
    assert max(most) == 4


def test_nothing_in_the_environment_is_sent_or_obeyed_unasked(server, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password sesame", "utf-8")
    with serving(tmp_path) as proxy:
        for name in "no_proxy", "NO_PROXY":
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
        monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
        scores(server.judge(), ["1"])
        scores(server.judge(api_key_env="OPENAI_API_KEY"), ["2"])
        assert proxy.calls == []
    assert [call["headers"].get("Authorization") for call in server.calls] == [
        None,
        f"Bearer {KEY}",
    ]


@pytest.mark.parametrize(
    "answer",
    [
        completion(f"Your key is {KEY}", echo={KEY: [KEY]}),
        error(401, f"Wrong key: {KEY[:14]}***"),
        error(403, f"{'x' * 286}{KEY}"),
        (500, json.dumps({"detail": KEY}).replace("/", r"\/"), {}),
        (307, "", {"Location": f"/{KEY}"}),
    ],
)
def test_the_key_reaches_only_the_server(server, answer, caplog, tmp_path):
    caplog.set_level(logging.DEBUG)
    server.answer = for_second(answer)
    judge = server.judge(api_key=KEY, concurrency=1)
    with pytest.raises(capscore.ResourceError) as raised:
        scores(judge)
    assert server.calls[0]["headers"]["Authorization"] == f"Bearer {KEY}"
    stored = [path.read_text("utf-8") for path in tmp_path.rglob("*.json")]
    shown = [*traceback.format_exception(raised.value), repr(judge), judge.signature, caplog.text]
    assert stored
    assert "sesame" not in "".join([*stored, *shown, repr(vars(judge)), str(pickle.dumps(judge))])


def test_a_key_is_no_part_of_a_call_s_name_and_does_not_travel(server, monkeypatch):
    assert scores(server.judge(api_key="1")) == scores(server.judge(api_key=KEY)) == [1, 2, 3]
    assert len(server.calls) == 3
    with pytest.raises(capscore.InputError, match="line break") as raised:
        scores(server.judge(api_key="open\nsesame"))
    assert "sesame" not in str(raised.value)
    pickled = pickle.dumps(server.judge(api_key=KEY))
    assert scores(pickle.loads(pickled), ["4"]) == [4]
    monkeypatch.setattr(secret, "_keys", {})
    with pytest.raises(capscore.ResourceError, match="api_key_env"):
        scores(pickle.loads(pickled), ["5"])


def test_a_reply_belongs_to_one_address_and_one_body(server):
    changes = [{}, {"model": "large"}, {"request": {"seed": 1}}, {"system": "Be fair."}]
    for change in [*changes, {"base_url": f"{server.url}?api-version=1"}] * 2:
        scores(server.judge(**change), ["1"])
    for url in f"{server.url}/", f"{server.url}/chat/completions":
        scores(server.judge(base_url=url), ["1"])
    assert len(server.calls) == 5
    assert server.calls[-1]["path"] == "/v1/chat/completions?api-version=1"


def test_replies_stored_in_version_1_are_read_without_a_call(tmp_path, monkeypatch):
    monkeypatch.setattr(client.Connection, "ask", lambda *_: pytest.fail("a call was made"))
    monkeypatch.setenv("CAPSCORE_HOME", str(tmp_path))
    shutil.copytree(FIXTURE, tmp_path / "judge")
    judge = Judge(
        "Rate: {candidate}\n{references}",
        model="small",
        base_url="http://127.0.0.1:8080/v1",
        system="Be fair.",
        request={"seed": 1, "response_format": {"type": "text"}},
    )
    result = capscore.score(["A café.", "A dog."], [["A bar.", "A shop."], ["A dog runs."]], judge)
    assert result.per_item["Judge"].tolist() == [2, 5]


def test_a_damaged_reply_is_asked_for_again_and_a_newer_one_is_left_alone(server):
    scores(server.judge())
    first, second, third = server.cache.rglob("*.json")
    first.write_bytes(first.read_bytes()[:20])
    second.write_text('{"version": 1, "reply": []}', "utf-8")
    assert scores(server.judge()) == [1, 2, 3]
    third.write_text('{"version": 2}', "utf-8")
    with pytest.raises(capscore.InputError, match=r"format 2.*Upgrade"):
        scores(server.judge())
    assert len(server.calls) == 3 + 2


def test_nothing_is_paid_for_that_cannot_be_stored(server, tmp_path):
    (tmp_path / "a file").touch()
    with pytest.raises(capscore.ResourceError, match="cannot keep its replies"):
        scores(server.judge(cache=tmp_path / "a file"))
    assert server.calls == []


def test_runs_at_the_same_time_share_their_calls(server):
    server.answer = lambda prompt: time.sleep(0.2) or first_digit(prompt)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(scores, [server.judge() for _ in range(3)])) == [[1, 2, 3]] * 3
    assert len(server.calls) == 3


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize(("name", "status"), [("SIGKILL", -9), ("SIGINT", 130)])
def test_a_run_that_is_ended_half_way_repeats_no_finished_call(server, name, status, tmp_path):
    captions = numbered(40)
    (tmp_path / "captions.json").write_text(json.dumps(captions), "utf-8")
    settings = {"prompt": PROMPT, "model": "small", "base_url": server.url, "concurrency": 4}
    (tmp_path / "judge.json").write_text(json.dumps({**settings, "cache": "replies"}), "utf-8")
    held, release, finished = threading.Barrier(5, timeout=60), threading.Event(), []

    def answer(prompt):
        if int(prompt.split()[-1]) >= 20:
            held.wait()
            release.wait(60)
        finished.append(prompt)
        return first_digit(prompt)

    server.answer = answer
    command = ["score", "captions.json", "--metrics", "judge", "--judge", "judge.json"]
    with subprocess.Popen([sys.executable, "-m", "capscore", *command], cwd=tmp_path) as process:
        held.wait()
        process.send_signal(getattr(signal, name))
        if name == "SIGINT":  # What arrives just after Ctrl-C is kept too.
            time.sleep(0.5)
            release.set()
        assert process.wait(30) == status
    done, sent = set(finished), len(server.calls)
    release.set()
    server.answer = first_digit
    assert scores(server.judge(), captions) == [n % 6 for n in range(40)]
    assert len(done) == (24 if name == "SIGINT" else 20)
    assert len(server.calls) - sent == 40 - len(done)
    assert done.isdisjoint(server.prompts[sent:])
