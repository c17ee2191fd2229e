"""The judge's prompts, parsers and options, and its place on every road."""

import base64
import json
import math
import pickle
import re
import subprocess
import sys
import zlib
from functools import partial
from pathlib import Path

import pytest

import capscore
import roads
from capscore.cli import main
from capscore.metrics import Judge, TextMetric
from capscore.metrics.judge.parsing import Parser, UnreadableError
from corpora import write_lines
from judge_server import PROMPT, completion, error, first_digit, serving

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

ROOT = Path(__file__).parents[2]
EXAMPLES = [str(ROOT / "examples" / name) for name in ("candidates.json", "references.json")]
WITH_REFERENCES = "Rate this: {candidate}\n{references}"


@pytest.fixture
def server(tmp_path):
    with serving(tmp_path / "replies") as mock:
        yield mock


def items(count=24):
    return [
        {
            "id": f"p{n}",
            "caption": f"{n % 6} dogs in the park, seen from gate {n}",
            "references": [f"some dogs at gate {n}", "a park with dogs"],
            "half": "ab"[n % 2],
        }
        for n in range(count)
    ]


def test_the_request_and_the_result(server):
    judge = server.judge(WITH_REFERENCES, system="Be fair.", scale=(1, 5))
    captions = ["4 dogs", "2 cats", "4 dogs", " "]
    result = capscore.score(captions, [["a dog", "dogs\n- more", ""]] * 4, judge)
    assert dict(result) == {"Judge": 11 / 4}
    assert result.per_item["Judge"].tolist() == [4, 2, 4, 1]
    assert len(server.calls) == 2
    call = next(call for call in server.calls if "4 dogs" in str(call))
    assert call["path"] == "/v1/chat/completions"
    assert call["body"] == {
        "model": "small",
        "temperature": 0,
        "messages": [
            {"role": "system", "content": "Be fair."},
            {"role": "user", "content": "Rate this: 4 dogs\n- a dog\n- dogs\n  - more"},
        ],
    }


def test_text_is_inserted_once_and_braces_stay(server):
    caption = r"3 {reference} {candidate} {topic} \g<0> \1 {0} %s"
    row = {"caption": caption, "references": ["{candidate}"], "topic": "{reference}", "n": 2.5}
    judge = server.judge('{candidate}|{reference}|{topic}|{n}|{"score": 1}|{}|{0}')
    assert capscore.score([row], metrics=judge)["Judge"] == 3
    assert server.prompts == [caption + '|{candidate}|{reference}|2.5|{"score": 1}|{}|{0}']


def test_request_adds_and_removes_fields(server):
    schema = {"type": "json_schema", "json_schema": {"schema": {"z": None, "a": 1}}}
    request = {"temperature": None, "max_completion_tokens": 9, "response_format": schema}
    capscore.score(["1"], metrics=server.judge(request=request))
    body = server.calls[0]["body"]
    assert list(body) == ["model", "messages", "max_completion_tokens", "response_format"]
    assert json.dumps(body["response_format"]) == json.dumps(schema)


LABELLED = r"Score: (?P<score>\d)"


@pytest.mark.parametrize(
    ("parse", "reply", "expected"),
    [
        (None, " 4\n", [4]),
        (None, "3.5", [3.5]),
        (None, "<think>Perhaps 1.</think>\n4", [4]),
        (None, "Perhaps 1.</think>4", [4]),
        (None, "```\n4\n```", [4]),
        (None, "```4```", [4]),
        ("score", '<think>{"score": 1}</think>```json\n{"why": "2", "score": "4"}\n```', [4]),
        (["b", "a"], '{"a": 0, "b": 5.0, "a": 0.0}', [5, 0]),
        (LABELLED, "2 dogs. Score: 4. Yes, Score: 4.0", [4]),
        (r"(\d)/5", "It earns 4/5", [4]),
        (re.compile(r"(?P<a>\d),(?P<b>\d)"), "3,4", [3, 4]),
        (r"A: (?P<a>\d)|B: (?P<b>\d)", "B: 1\nA: 2", [2, 1]),
        (lambda reply: reply.count("yes"), "<think>yes</think>yes no yes", [2]),
        *((None, text, "not a number") for text in ["Score: 4", "4/5", "4 5", "nan", "1_0", "٤"]),
        (None, "<think>4", "never end"),
        (None, "6", "outside the scale"),
        (None, "-1", "outside the scale"),
        ("score", '{"score": 87}', "outside the scale"),
        ("score", '{"score": NaN}', "outside the scale"),
        ("score", '{"score": 1%s}' % ("0" * 400), "outside the scale"),
        ("score", '{"score": true}', "not a number"),
        ("score", '{"score": [4]}', "not a number"),
        ("score", '{"score": 4, "score": 2}', "both 2 and 4"),
        ("score", '{"inner": {"score": 4}}', "finds no score"),
        ("score", 'Here: {"score": 4}', "not one JSON object"),
        ("score", '{"score": 4', "not one JSON object"),
        ("score", '[["score", 4]]', "not one JSON object"),
        (LABELLED, "Score: 5, I mean Score: 1", "both 1 and 5"),
        (LABELLED, "Score: 4.5", "both 4 and 4.5"),
        (LABELLED, "Score: 10", "outside the scale"),
        (r"(\d)/5", "3.5/5", "the end of a number"),
        (r"(\d)/5", "It is -1/5", "the end of a number"),
        (LABELLED, "Four.", "finds no score"),
        (float, "four", "parse raised ValueError"),
        (lambda reply: math.nan, "4", "outside the scale"),
        (lambda reply: None, "4", "not a number"),
    ],
)
def test_parsing(parse, reply, expected):
    parser = Parser(parse, (0, 5))
    if isinstance(expected, str):
        with pytest.raises(UnreadableError, match=expected):
            parser.scores(reply)
    else:
        assert parser.scores(reply) == expected


def test_several_keys_give_several_scores(server):
    server.answer = lambda _: completion('{"detail": 2, "truth": 5}')
    result = capscore.score(["a", ""], metrics=server.judge(parse=["truth", "detail"], name="J"))
    assert dict(result) == {"J-truth": 2.5, "J-detail": 1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prompt": "Rate it."}, "has no {candidate}"),
        ({"prompt": None}, "must be text"),
        ({"model": ""}, "model must"),
        *(({"base_url": url}, "base_url must") for url in [None, "", "localhost:80", "http://:x"]),
        ({"base_url": "http://me:sesame@localhost/v1"}, "must not hold a password"),
        *(({"scale": scale}, "scale must") for scale in [5, (5, 0), (0, math.inf), ("0", "5")]),
        *(({"parse": parse}, "parse cannot") for parse in [r"\d+", "(", r"(\d)(\d)", [], 3]),
        *(({"request": {name: 2}}, "cannot set") for name in ["n", "stream", "messages"]),
        ({"request": {"seed": object()}}, "only what JSON can"),
        ({"on_failure": "zero"}, "on_failure must"),
        ({"concurrency": 0}, "concurrency must"),
        ({"retries": -1}, "retries must"),
        ({"timeout": 0}, "timeout must"),
        ({"cache": False}, "cache must"),
        ({"api_key": "sesame", "api_key_env": "B"}, "not both"),
    ],
)
def test_bad_options(server, options, message):
    with pytest.raises(capscore.InputError, match=message) as raised:
        server.judge(**options)
    assert "sesame" not in str(raised.value)


def test_there_is_no_default_address(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    with pytest.raises(TypeError, match="base_url"):
        Judge(PROMPT, model="small")
    with pytest.raises(capscore.InputError, match="--judge FILE"):
        capscore.score(["1"], [["a"]], "judge")
    assert server.calls == []


def test_the_signature_has_what_moves_a_score_and_nothing_else(server):
    def signature(**options):
        return server.judge(**options).signature

    def divided(by):
        return lambda reply: float(reply) / by

    parsers = ["a", LABELLED, float, lambda x: len(x), lambda x: len(x) / 2, divided(2), divided(3)]
    changes = [
        {},
        {"prompt": PROMPT + "."},
        {"model": "large"},
        {"system": "Be fair."},
        {"request": {"seed": 1}},
        {"scale": (0, 6)},
        {"on_failure": "nan"},
        *({"parse": parse} for parse in [*parsers, partial(int, base=8), partial(int, base=9)]),
    ]
    assert len({signature(**change) for change in changes}) == len(changes)
    assert signature(parse=divided(2)) == signature(parse=divided(2))
    assert signature(api_key="k", concurrency=1, retries=0, cache="other") == signature()
    assert re.fullmatch(
        r"Judge\(model=small,prompt=\w{12},request=\w{12},scale=0/5,on_failure=raise\)", signature()
    )


@pytest.mark.parametrize("road", roads.ALL, ids=lambda road: road.__name__)
def test_every_road_and_its_groups_pay_once(road, server, tmp_path):
    by = {"by": "half"} if road in roads.GROUPING else {}
    result = road(items(), tmp_path, metrics=[server.judge(WITH_REFERENCES), "cider"], **by)
    assert result["Judge"] == 2.5
    assert [group["Judge"] for group in result.groups.values()] == [2, 3] * len(by)
    assert len(server.calls) == 24


@pytest.mark.parametrize("road", roads.ALL, ids=lambda road: road.__name__)
def test_every_road_finishes_the_rest_before_it_raises(road, server, tmp_path):
    def answer(prompt):
        return completion("Zero.") if ": 0 dogs" in prompt else first_digit(prompt)

    server.answer = answer
    count = "8 of 48" if road is roads.compared else "4 of 24"
    with pytest.raises(capscore.ResourceError, match=rf"{count} .*item 'p0'.*'Zero\.'"):
        road(items(), tmp_path, metrics=server.judge())
    assert len(server.calls) == 24


class Refusing(TextMetric):
    def score_batch(self, batch):
        return [1 / (id_ != "p23") for id_ in batch.ids]


@pytest.mark.parametrize("road", roads.ALL, ids=lambda road: road.__name__)
def test_no_road_sends_input_that_then_stops(road, server, tmp_path):
    marked = [{**row, "caption": f"<s> {row['caption']} </s>"} for row in items()]
    lone = [{**row, "references": row["references"][: 1 + (row["id"] == "p23")]} for row in items()]
    ungrouped = [{**row, "half": "" if row["id"] == "p23" else "a"} for row in items()]
    for rows, options, message in [
        (marked, {"metrics": server.judge(WITH_REFERENCES)}, "--allow markers"),
        (lone, {"metrics": server.judge("{candidate} {reference}")}, "'p23'.*2 references"),
        (items(), {"metrics": [server.judge(), Refusing()]}, "ZeroDivisionError"),
        (ungrouped, {"metrics": server.judge(), "by": "half"}, "for its group"),
    ]:
        with pytest.raises(capscore.InputError, match=message):
            road(rows, tmp_path, **options)
    assert server.calls == []


def test_bad_options_of_a_call_stop_it_before_anything_is_sent(server, tmp_path):
    options = {"metrics": server.judge()}
    for call in [
        partial(capscore.compare, {"a": items()}, keys="Jugde"),
        partial(capscore.compare, {"a": items()}, baseline="best", best_by="Jugde"),
        partial(capscore.compare, {"a": items()}, resample_by={"p0": 1}),
        partial(capscore.report, {"a": items()}, by={"p0": 1}, output=tmp_path / "a.html"),
        partial(capscore.score, items(), output=tmp_path / "no folder" / "a.csv"),
    ]:
        with pytest.raises(capscore.InputError):
            call(**options)
    with pytest.raises(capscore.InputError, match="no field 'topic'"):
        capscore.score(items(), metrics=server.judge("{candidate} {topic}"))
    rows = [{"caption": "1", "topic": "dogs"}, {"caption": "2", "topic": None}]
    with pytest.raises(capscore.InputError, match=r"item 1: 'topic' is None"):
        capscore.score(rows, metrics=server.judge("{candidate} {topic}"))
    assert server.calls == []


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--decimals", "-1"], "decimals must"),
        (["--published", "papers.csv"], "'high' is not a number"),
        (["--csv", "folder.csv"], "it is a folder"),
        (["--plot", "folder.png"], "it is a folder"),
    ],
)
def test_bad_flags_of_a_table_stop_it_before_anything_is_sent(
    flags, message, server, tmp_path, capsys, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    settings = {"prompt": PROMPT, "model": "small", "base_url": server.url, "cache": "kept"}
    Path("judge.json").write_text(json.dumps(settings), "utf-8")
    Path("papers.csv").write_text("System,Judge\nTheirs,high\n", "utf-8")
    for name in "folder.csv", "folder.png":
        Path(name).mkdir()
    rows = str(write_lines(tmp_path / "items.jsonl", items()))
    assert main(["compare", rows, "--metrics", "judge", "--judge", "judge.json", *flags]) == 2
    assert message in capsys.readouterr().err
    assert server.calls == []


def test_a_cluster(server, tmp_path):
    distributed = pytest.importorskip("distributed")
    pattern = roads.write_shards(tmp_path, items())
    options = {"n_workers": 2, "processes": False, "dashboard_address": None, "host": "127.0.0.1"}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(protocol="tcp://", **options) as client:
        result = capscore.score(pattern, metrics=server.judge(), by="half", scheduler=client)
    assert [one["Judge"] for one in (result, *result.groups.values())] == [2.5, 2, 3]
    assert len(server.calls) == 24


def test_failures_that_are_opted_into_are_counted(server):
    server.answer = lambda prompt: completion("?") if "x" in prompt else first_digit(prompt)
    captions = ["4", "x", "2", "x y"]
    for policy, mean, fate in ("nan", 3, "left out"), ("minimum", 2, "score the minimum"):
        result = capscore.score(captions, metrics=server.judge(scale=(1, 5), on_failure=policy))
        assert (result["Judge"], result.details["Judge-Failed"]) == (mean, 0.5)
        assert result.per_item["Judge-Failed"].tolist() == [0, 1, 0, 1]
        assert re.search(f"2 of 4 candidates: 2 unreadable.*{fate}", result.warnings[0])


def test_systems_are_compared_on_the_items_that_both_have(server):
    server.answer = lambda prompt: completion("?") if "x" in prompt else first_digit(prompt)
    whole = [f"{1 + 4 * (n % 2)} {n}" for n in range(40)]
    upper = [caption if n % 2 else "x" for n, caption in enumerate(whole)]
    systems = {"whole": whole, "upper": upper}
    estimate = capscore.compare(systems, metrics=server.judge(on_failure="nan"))["upper"]["Judge"]
    assert (estimate.score, estimate.difference, estimate.p) == (5, 0, 1)


def test_a_reward_shortens_what_is_too_long(server):
    def answer(prompt):
        too_long = error(400, code="context_length_exceeded")
        return too_long if len(prompt) > 1000 else first_digit(prompt)

    server.answer = answer
    reward = capscore.TextReward({7: ["a dog"]}, server.judge(WITH_REFERENCES))
    reward = pickle.loads(pickle.dumps(reward))
    completions = ["<think>1</think>4 dogs", "", "2 dogs " * 400]
    assert reward(completions, image_id=[7, 7, 7]) == [4, 0, 2]


def test_explanations_show_the_stored_reply(server, tmp_path):
    server.answer = lambda _: completion("A <b>fine</b>\x1b one. Score: 4")
    judge = server.judge("{candidate} {half}", parse=LABELLED)
    capscore.report({"ours": items(2)}, metrics=judge, output=tmp_path / "a.html")
    (block,) = re.findall(r"eJ[\w+/=]{60,}", (tmp_path / "a.html").read_text("utf-8"))
    lines = json.loads(zlib.decompress(base64.b64decode(block)))[1][0][0]["lines"]
    assert any("A <b>fine</b>" in text for _, text in lines)
    references = [{key: row[key] for key in ("id", "references", "half")} for row in items(2)]
    explanation = capscore.explain(items()[1]["caption"], references, judge, item="p1")
    assert "Judge 4.00\n  The reply of small: A <b>fine</b>\\x1b one. Score: 4" in str(explanation)
    assert len(server.calls) == 2


def test_the_command_line(server, tmp_path, capsys):
    rows = str(write_lines(tmp_path / "items.jsonl", items()))
    toml = (
        f'model = "small"\r\nbase_url = "{server.url}"\r\nprompt = """\r\n{{candidate}}\r\n?"""\r\n'
    )
    (tmp_path / "a.toml").write_text(toml + 'cache = "kept"\r\n', "utf-8-sig", newline="")
    other = {"prompt": PROMPT, "model": "small", "base_url": server.url, "cache": "kept"}
    other |= {"name": "Other", "request": {"temperature": None}}
    (tmp_path / "b.json").write_text(json.dumps(other), "utf-8")
    judges = ["--judge", str(tmp_path / "a.toml"), "--judge", str(tmp_path / "b.json")]
    output = tmp_path / "scores.csv"
    assert main(["score", rows, "--metrics", "judge", *judges, "--output", str(output)]) == 0
    assert re.search(r"Judge +2.50\nOther +2.50\n", capsys.readouterr().out)
    assert output.read_text("utf-8").splitlines()[2].endswith(",1.0,1.0")
    assert main(["compare", rows, "--metrics", "judge", *judges, "--by", "half"]) == 0
    assert len(server.calls) == len(list((tmp_path / "kept").rglob("*.*"))) == 48
    assert server.prompts[0].endswith("\n?")
    assert "\r" not in server.prompts[0]

    for text, message in [
        (toml + 'api_key = "sesame"', "api_key_env"),
        (toml + 'api_key_env = "sesame"', "is not set"),
        (toml + "scales = [1, 5]", "'scales' is no setting"),
        (toml + "scale = 5", "a.toml: scale must"),
        (toml + "[request]\nscale = [1, 5]", "scale is inside request"),
        ('prompt = "{candidate}"', "lacks model and base_url"),
        ("model: small", "not valid TOML"),
    ]:
        (tmp_path / "a.toml").write_text(text, "utf-8", newline="")
        assert main(["score", rows, "--metrics", "judge", *judges[:2]]) == 2
        printed = capsys.readouterr().err
        assert message in printed
        assert "sesame" not in printed


def test_the_settings_in_the_manual(server, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("CAPSCORE_HOME", str(tmp_path))
    page = (ROOT / "docs" / "long-captions.md").read_text("utf-8")
    (settings,) = re.findall(r"(?s)```toml\n(.*?)```", page)
    assert settings.count("http://localhost:8080/v1") == 1
    path = tmp_path / "judge.toml"
    path.write_text(settings.replace("http://localhost:8080/v1", server.url), "utf-8")
    server.answer = lambda _: completion('{"reason": "It fits.", "score": 4}')
    assert main(["score", *EXAMPLES, "--metrics", "judge", "--judge", str(path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["scores"] == {"Judge": 4}


def test_other_metrics_import_nothing_of_the_judge_or_of_chair():
    code = "import sys, capscore.cli; capscore.cli.main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "score", *EXAMPLES, "--metrics=bleu,rouge-l,cider"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "CIDEr" in printed
    assert re.findall(r"\b(?:nltk|requests|chair|judge|synonyms)\b", printed) == []
