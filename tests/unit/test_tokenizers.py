import pickle

import pytest

from capscore.errors import CapscoreWarning, InputError
from capscore.tokenizers import NAMES, resolve
from tokenizing import tokenized


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("A man's hat, on a Table.", "a man 's hat on a table"),
        ('They don\'t "gonna" (yet)!', "they do n't gon na -lrb- yet -rrb-"),
        ("A 22 3/4 inch black-and-white TV", "a 22\xa03/4 inch black-and-white tv"),
        ("St. Mary's art.", "st. mary 's art"),
        ("bus No. 5 and plan B. The end", "bus no. 5 and plan b the end"),
        ("ends with plan B.", "ends with plan b."),
        ("one\r\ntwo\u2028three", "one two three"),
        ("Café 😀 costs €3.50…", "café costs $ 3.50"),
        ("?", ""),
    ],
)
def test_ptb(text, tokens):
    assert tokenized("ptb", text) == tokens


@pytest.mark.parametrize("name", NAMES)
def test_named_tokenizers_pickle(name):
    assert pickle.loads(pickle.dumps(resolve(name))) == resolve(name)
    assert resolve(name).name == name


@pytest.mark.parametrize(
    "wrong", ["treebank", "", "ptb:lower", "spacy", "spacy:qq", "spacy:..", None, ["ptb"]]
)
def test_unknown_tokenizers_are_refused(wrong):
    with pytest.raises(InputError, match=r"tokenizer|no language"):
        resolve(wrong)


def test_a_function_is_a_tokenizer():
    tokenizer = pickle.loads(pickle.dumps(resolve(str.split)))
    assert tokenizer.name == "custom:split"
    assert tokenizer.captions(["A  dog.", ""]) == ["A dog.", ""]


@pytest.mark.parametrize(
    "answer", ["a dog", b"dog", None, {"a"}, {"input_ids": [1]}, [1], [b"a"], ["hot dog"]]
)
def test_a_wrong_answer_from_a_function_is_refused(answer):
    with pytest.raises(InputError, match="the tokenizer returned"):
        resolve(lambda _: answer).captions(["a dog"])


def test_blank_tokens_are_left_out_with_a_warning():
    with pytest.warns(CapscoreWarning, match="left out"):
        assert resolve(list).captions(["a b"]) == ["a b"]


@pytest.mark.timeout(60)
@pytest.mark.parametrize("unit", ["%", "a,", "1a.", "www.1", "<!a", "a. <!a ", "狗，"])
def test_ptb_gets_through_long_runs(unit):
    # The prefix wakes the rules that search far ahead, and none of them ever finds its goal.
    text = "-@/> " + unit * (60_000 // len(unit)) + " ."
    assert len(resolve("ptb").captions([text])[0]) > 30_000


@pytest.mark.parametrize(
    ("name", "text", "tokens"),
    [
        ("char", "一只狗在iPhone 12旁边，重3.5公斤。", "一 只 狗 在 iphone 12 旁 边 重 3.5 公 斤"),
        ("char", "コーヒーを飲む、T-shirt!", "コ ー ヒ ー を 飲 む t-shirt"),
        ("char", "แมวนั่ง ๑๒", "แ ม ว นั่ ง ๑๒"),
        ("char", "𠀀 Café 강아지", "𠀀 café 강아지"),
        ("spacy:de", "Ein Hund,  z.B. im\nPark.", "ein hund z.b. im park"),
        ("13a", "A man's 3.5-inch hat, (red).", "A man's 3.5 - inch hat , ( red ) ."),
        ("13a", "well-\n", "well-"),
        ("13a:unstripped", "well-\n", "well"),
        ("google:stem:lines", "Two ponies' hats.\nRunning", "two poni hat \n run"),
    ],
)
def test_other_tokenizers(name, text, tokens):
    assert tokenized(pickle.loads(pickle.dumps(resolve(name))), text) == tokens


def test_spacy_names_its_limit():
    with pytest.raises(InputError, match="1,000 punctuation marks"):
        tokenized("spacy:de", "(" * 100_000)
