import math
import pickle
import tracemalloc
import warnings

import numpy as np
import pytest

import capscore
from capscore import CapscoreWarning, InputError, Scorer, TextReward
from capscore._spice.parsers import Stanford
from capscore.metrics import TextMetric

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

THINGS = ["dog", "cat", "bus", "kite", "heron", "boat", "horse", "train", "goat", "owl", "bike"]
REFERENCES = {
    10 * n: [f"A {thing} on the grass.", f"The small {thing} is near a wall, in the sun."]
    for n, thing in enumerate(THINGS)
}
IDS = [20, 0, 20, 100, 0]
CAPTIONS = ["A bus on the grass.", "A small dog!", "", "The bike is near a wall", "A cat."]


class Words(TextMetric):
    """Undefined for an empty caption."""

    columns = ("bonus",)

    def score_batch(self, batch):
        pairs = zip(batch.candidates, batch.columns["bonus"], strict=True)
        return [len(text.split()) + bonus if text else math.nan for text, bonus in pairs]


def alone(metric, key):
    scorer = Scorer(REFERENCES, metric)
    results = [scorer.score(dict([pair])) for pair in zip(IDS, CAPTIONS, strict=True)]
    return np.array([result.per_item[key][0] for result in results])


@pytest.fixture(scope="module")
def reward():
    return TextReward(REFERENCES, "cider", id_field="image_id")


def test_rewards_are_those_of_a_scorer_and_warn_of_nothing(reward):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        rewards = reward(prompts=["?"] * 5, completions=CAPTIONS, image_id=IDS, trainer_state=None)
    assert rewards == alone("cider", "CIDEr").tolist()
    assert {type(one) for one in rewards} == {float}
    assert len(set(rewards)) == 4
    for ids in np.array(IDS), list(map(str, IDS)), tuple(map(np.int32, IDS)):
        assert reward(CAPTIONS, image_id=ids) == rewards
    assert reward([], image_id=[]) == []
    assert (reward.__name__, len(reward)) == ("CIDEr", 11)


def test_any_metrics_with_any_weights():
    weights = {"cider": 1, "meteor": 0.5, "bleu-sacre": 2, Words(): -0.25}
    reward = TextReward(REFERENCES, weights, id_field="id")
    wanted = alone("cider", "CIDEr") + 0.5 * alone("meteor", "METEOR")
    wanted += 2 * alone("bleu-sacre", "BLEU-sacre-4") - 0.25 * np.array([6, 5, 10, 10, 7])
    assert reward(CAPTIONS, id=IDS, bonus=[1, 2, 3, 4, 5]) == pytest.approx(wanted, abs=1e-12)
    for part in "0.5*METEOR", "@13a", "-0.25*Words", "tokenizer:ptb", "documents:11":
        assert part in reward.signature


def said(content, role="assistant"):
    return {"role": role, "content": content}


@pytest.mark.parametrize(
    "completion",
    [
        "<think>A cat? <answer>A cat.</answer></think>\n<answer>\nA small dog\n</answer> Bye.",
        "<answer>A cat.</answer> No: <answer>A small dog</answer>",
        "A small<think>\ncat\n</think>dog<think>or a cat</think>",
        "a cat, in a block that the prompt opened</think>A small dog",
        "A small dog <think>a cat, cut off",
        "<think>a cat</think><answer>A small dog",
        "<answer>A small dog</answer><think>or <answer>a cat</answer>",
        "A small dog</answer>",
        [said("A small dog")],
        said("<answer>A small dog</answer>"),
        [said("A cat."), said("A small dog"), said("A goat.", "tool")],
        [said([{"type": "thinking", "text": "a cat"}, {"text": "A small dog"}])],
        [said([{"type": "image"}, {"type": "text", "text": "A small dog"}])],
    ],
)
def test_what_is_scored(reward, completion):
    assert reward([completion], image_id=[0]) == reward(["A small dog"], image_id=[0]) != [0]


@pytest.mark.parametrize(
    "completion",
    [
        "<think>A small dog",
        "<think>So: <answer>A small dog",
        "<think>So: <answer>A small dog</answer>",
        "<think>a cat</think><think><answer>A small dog</answer>",
        [said("A small dog"), said("")],
        [said("A small dog"), said("A goat.", "tool"), said(None)],
        [said("A small dog"), {"role": "assistant", "tool_calls": []}],
        [{"role": "assistant", "reasoning_content": "A small dog"}],
    ],
)
def test_unfinished_reasoning_and_an_empty_last_message_earn_nothing(reward, completion):
    assert reward([completion], image_id=[0]) == [0]


THOUGHTS = [
    "A small dog",
    "<answer>A small dog</answer>",
    "a cat</think>A small dog",
    [{**said("A small dog"), "reasoning_content": "a cat"}],
]


@pytest.mark.parametrize(
    ("prompt", "opens"),
    [
        ("Describe it.\n<think>\n", True),
        ("Reason in <think> </think> tags. Assistant: <think>", True),
        ("Describe it.\n<think>\nLet me look.", True),
        ([said("Describe it.", "user"), said("<think>")], True),
        ("Reason after a <think> tag, and then describe it.", False),
        ("Describe it.\n<think>\n\n</think>\n\n", False),
        ([said("Start with <think>", "user")], False),
    ],
)
def test_reasoning_that_the_prompt_opens_must_be_closed_too(reward, prompt, opens):
    (full,) = reward(["A small dog"], image_id=[0])
    rewards = reward(THOUGHTS, prompts=[prompt] * 4, image_id=[0] * 4)
    assert rewards == ([0, 0, full, full] if opens else [full] * 4)


def test_where_the_prompts_are_hidden_a_remark_names_the_option(reward):
    with pytest.warns(CapscoreWarning, match="pass reasoning_opened=True"):
        full = reward.compute_score("coco", THOUGHTS[2], 0)
    told = TextReward(REFERENCES, reasoning_opened=True)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert [told.compute_score("coco", one, 0) for one in THOUGHTS] == [0, 0, full, full]
    assert told.signature != reward.signature


@pytest.mark.parametrize("missing", [None, math.nan, np.float32("nan")])
def test_a_row_without_an_id(reward, missing):
    wanted = reward(CAPTIONS, image_id=IDS)
    assert reward(CAPTIONS, image_id=[missing, *IDS[1:]]) == [None, *wanted[1:]]
    assert reward(CAPTIONS[:2], image_id=[missing] * 2) == [None, None]
    with_column = TextReward(REFERENCES, Words())
    assert with_column(["a", "b"], image_id=[missing, 0], bonus=[None, 2]) == [None, 3]
    assert reward.compute_score("coco", CAPTIONS[0], 20, {"image_id": missing}) == wanted[0]
    with pytest.raises(InputError, match="a row has no id"):
        reward.compute_score("coco", CAPTIONS[0], missing, {"image_id": missing})


@pytest.mark.parametrize(("weight", "bonus"), [(-1, 0), (-1, -0.9), (1, -9), (1, 0)])
def test_an_undefined_score_never_wins(weight, bonus):
    captions = ["a", "a small dog", ""]
    together = TextReward(REFERENCES, {Words(): weight})
    *defined, undefined = together(captions, image_id=[0] * 3, bonus=[bonus] * 3)
    assert undefined <= min(defined) < max(defined)
    apart = TextReward(REFERENCES, {Words(): weight})
    one_by_one = [apart.compute_score("", text, 0, {"bonus": bonus}) for text in captions]
    assert one_by_one == [*defined, undefined]


def test_a_function_can_choose_the_caption(reward):
    own = TextReward(REFERENCES, extract=lambda text: text.partition("Caption:")[2] or None)
    rewards = own(["<answer>A cat</answer> Caption: A dog", "A dog"], image_id=[0, 0])
    assert rewards == reward(["A dog", ""], image_id=[0, 0])


def test_the_call_shapes_of_verl(reward):
    wanted = reward(CAPTIONS, image_id=IDS)
    assert reward.compute_score("coco", CAPTIONS[0], "20") == wanted[0]
    for call in reward, reward.compute_score:
        one = {"data_source": "coco", "solution_str": CAPTIONS[0], "ground_truth": "A bus."}
        assert call(**one, extra_info={"image_id": 20, "num_turns": None}) == wanted[0]
        many = {"solution_strs": CAPTIONS, "ground_truths": IDS, "extra_infos": [None] * 5}
        assert call(data_sources=["coco"] * 5, **many) == wanted


def test_no_completion_stops_training():
    reward = TextReward(REFERENCES, {"cider": 1, "bleu": 1, "rouge-l": 1, "meteor": 1})
    odd = [
        "",
        " \n",
        "...",
        [],
        "<think>" * 300_000,
        "a dog " * 500_000,
        "猫" * 2_000_000,
        "\ud800\0",
    ]
    with pytest.warns(CapscoreWarning, match="too long to score whole"):
        good, *others = reward(["A dog on the grass.", *odd], image_id=[0] * 9)
    assert [good] == reward(["A dog on the grass."], image_id=[0])
    assert all(0 <= one < 0.1 for one in others)


def test_a_caption_that_a_metric_refuses_is_shortened():
    references = {0: ["dog " * 6000], 1: ["a cat"]}
    with pytest.raises(InputError, match="METEOR takes"):
        Scorer(references, "meteor").score({0: "x " * 9000})
    assert TextReward(references, "meteor")(["x " * 9000, "a cat"], image_id=[0, 1]) == [0, 1]


@pytest.mark.parametrize(
    ("completions", "fields", "message"),
    [
        (["a"], {"id": [0], "prompts": ["?"]}, "ids in 'image_id', but was given id, prompts"),
        (["a"], {"image_id": [7]}, "no references for.*7"),
        (["a"], {"image_id": [["A dog."]]}, "numbers or strings"),
        (["a", "b"], {"image_id": [0]}, "2 completions but 1 of image_id"),
        (["a"], {"image_id": 0}, "image_id must be a list"),
        ("a", {"image_id": [0]}, "completions must be a list"),
        ([[4, 7]], {"image_id": [0]}, "use Reward"),
        (["a"], {"image_id": [0], "prompts": ["?", "?"]}, "1 completions but 2 of prompts"),
        ([[said("a", "model")]], {"image_id": [0]}, "unknown role 'model'"),
        ([[said("a"), said("b", "Assistant")]], {"image_id": [0]}, "unknown role"),
        ([[said("a", "user")]], {"image_id": [0]}, "no message with the role 'assistant'"),
        ([[{"from": "gpt", "value": "a"}]], {"image_id": [0]}, "must have a 'content'"),
        ([said({"text": "a"})], {"image_id": [0]}, "string or a list"),
        ([said(["a"])], {"image_id": [0]}, "a part of a message"),
        ([said([{"type": "text", "value": "a"}])], {"image_id": [0]}, "a part of a message"),
    ],
)
def test_bad_calls_are_refused(reward, completions, fields, message):
    with pytest.raises(InputError, match=message):
        reward(completions, **fields)


def test_bad_settings():
    for options in {"metrics": "cider,bleu"}, {"metrics": {"cider": math.nan}}, {"extract": "x"}:
        with pytest.raises(InputError, match=r"weight|extract"):
            TextReward(REFERENCES, **options)
    with pytest.raises(InputError, match="Leave reasoning_opened out"):
        TextReward(REFERENCES, extract=str.strip, reasoning_opened=True)
    with pytest.raises(InputError, match="name must be"):
        TextReward(REFERENCES, name=3)
    for references in {1: ["a dog"]}, {1: ["a dog", "an owl"], 2: ["an owl", "a dog"]}:
        with pytest.raises(InputError, match="CIDEr is 0"):
            TextReward(references)


def test_it_is_logged_under_the_name_that_it_is_given():
    assert pickle.loads(pickle.dumps(TextReward(REFERENCES, name="caption"))).__name__ == "caption"


def test_a_blank_is_not_a_reference(reward):
    filled = TextReward({id_: [*own, "", " "] for id_, own in REFERENCES.items()})
    assert filled(CAPTIONS, image_id=IDS) == reward(CAPTIONS, image_id=IDS)


def test_it_pickles_and_does_not_grow(reward):
    def steps(numbers):
        for n in numbers:
            reward(
                [f"a dog{'x' * k}{chr(97 + n % 26) * (n // 26)}" for k in range(8)],
                image_id=[0] * 8,
            )

    rewards = reward(CAPTIONS, image_id=IDS)
    stored = pickle.dumps(reward)
    tracemalloc.start()
    steps(range(50))
    before = tracemalloc.get_traced_memory()[0]
    steps(range(50, 400))
    growth = tracemalloc.get_traced_memory()[0] - before
    tracemalloc.stop()
    assert growth < 20_000
    assert len(pickle.dumps(reward)) == len(stored)
    assert pickle.loads(stored)(CAPTIONS, image_id=IDS) == rewards


def test_the_signature_names_the_split():
    rows = [{"image_id": n, "captions": own, "split": "train"} for n, own in REFERENCES.items()]
    assert "|split:train" in TextReward(rows, read=capscore.ReadOptions(split="train")).signature


@pytest.mark.parametrize(
    ("opening", "closing"),
    [("<thinking>", "</thinking>"), ("<Think>", "</Think>"), ("[THINK]", "[/THINK]")],
)
def test_other_models_tags_of_reasoning(opening, closing):
    reward = capscore.TextReward({0: ["a goat on a wall"]}, "rouge-l")
    completions = [f"{opening}a goat on a wall", f"{opening}let me see{closing}a goat on a wall"]
    assert reward(completions, image_id=[0, 0]) == [0, 1]
    prompts = [f"<|assistant|>{opening}\nOkay,"]
    assert reward(["a goat on a wall"], image_id=[0], prompts=prompts) == [0]


@pytest.mark.parametrize("metric", ["spice", "spider"])
def test_a_long_sentence_is_parsed_in_parts_and_all_of_it_counts(metric, monkeypatch):
    references = {0: ["a goat stands near a red kite"], 1: ["a tram waits"]}
    reward, scorer = TextReward(references, metric), Scorer(references, metric)
    assert "longest=120" in reward.signature
    short = "a goat stands on a wall " * 20
    assert reward([short], image_id=[0]) == [next(iter(scorer.score({0: short}).values()))]

    lengths, parse = [], Stanford.parse

    def watched(self, sentences, threads):
        lengths.extend(map(len, sentences))
        return parse(self, sentences, threads)

    monkeypatch.setattr(Stanford, "parse", watched)
    long = f"a goat stands on a {metric} " * 45  # Parses are remembered, so each has its own.
    without, ending = reward([long, f"{long} near a red kite"], image_id=[0, 0])
    assert 30 < max(lengths) <= 60
    assert ending > without
