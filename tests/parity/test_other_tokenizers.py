import pytest

from tokenizing import PIECES, awkward, tokenized

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

TEXTS = awkward(4, 3000, [*PIECES, *"\n\n\n\r55..--Σ", "<skipped>", "running", "Ponies", "𠀀", "Ⅷ"])


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("name", ["13a", "intl", "zh", "sacre-char", "sacre-none"])
def test_sacrebleu(name, lower):
    original = pytest.importorskip("sacrebleu").BLEU(tokenize=name.removeprefix("sacre-")).tokenizer
    assert [tokenized(name + ":lower" * lower, text) for text in TEXTS] == [
        " ".join(original((text.lower() if lower else text).rstrip()).split()) for text in TEXTS
    ]


@pytest.mark.parametrize("stem", [False, True])
def test_rouge_score(stem):
    original = pytest.importorskip("rouge_score.tokenizers").DefaultTokenizer(stem)
    assert [tokenized("google" + ":stem" * stem, text).split() for text in TEXTS] == [
        original.tokenize(text) for text in TEXTS
    ]
