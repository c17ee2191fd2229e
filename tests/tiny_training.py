"""A few captions, a tokenizer for them, and the manual's recipes, for the frameworks' tests."""

import importlib.util
import re
import socket
from pathlib import Path

import pytest

import capscore

NEEDED = ["torch", "trl", "lightning", "torchmetrics", "evaluate"]
if not all(map(importlib.util.find_spec, NEEDED)):
    pytest.skip("needs the dependency group `frameworks`", allow_module_level=True)

PAGE = (Path(__file__).parents[1] / "docs" / "training.md").read_text("utf-8")
ANIMALS, PLACES = ["dog", "cat", "goat", "owl"], ["grass", "sofa", "wall"]
REFERENCES = {
    100 + n: [f"a {animal} on the {place}", f"the {animal} sits near a {place}"][: 1 + (n % 3 > 0)]
    for n, (animal, place) in enumerate([(a, p) for a in ANIMALS for p in PLACES][:11])
}
CANDIDATES = {key: f"a {ANIMALS[key % 3]} on the {PLACES[key % 2]}" for key in REFERENCES}
WORDS = ["<pad>", "<eos>", "a", "the", "on", "sits", "near", *ANIMALS, *PLACES]


def recipe(marker):
    (code,) = (block for block in re.findall(r"```py\n(.*?)```", PAGE, re.S) if marker in block)
    return code


def run(marker, **names):
    names["capscore"] = capscore
    exec(recipe(marker), names)
    return names


def one_call(candidates=CANDIDATES, references=REFERENCES):
    return dict(capscore.score(candidates, references, "bleu,cider"))


@pytest.fixture(autouse=True)
def no_network(monkeypatch, tmp_path_factory):
    """Fails a test that tries, even if the framework hides the error."""
    tried = []

    def refuse(*arguments, **options):
        tried.append(arguments)
        raise OSError("these tests have no network")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setenv("HF_HOME", str(tmp_path_factory.getbasetemp() / "hugging-face"))
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    # The variable is read on import, which another test may have done.
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
    yield
    assert tried == []


def make_tokenizer(words=WORDS, **options):
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast, set_seed

    set_seed(0)
    splitter = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "<pad>"))
    splitter.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    template = "{% for message in messages %}{{ message.content }} {% endfor %}"
    return PreTrainedTokenizerFast(
        tokenizer_object=splitter,
        pad_token="<pad>",
        eos_token="<eos>",
        chat_template=template,
        **options,
    )
