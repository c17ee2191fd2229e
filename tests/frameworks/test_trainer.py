"""`compute_metrics` in the real Seq2SeqTrainer, on tiny models that are made to write a caption."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import capscore
from capscore import InputError
from capscore.integrations.trainer import compute_metrics
from tiny_training import (
    CANDIDATES,
    REFERENCES,
    WORDS,
    make_tokenizer,
    no_network,  # noqa: F401
    one_call,
    run,
)

datasets = pytest.importorskip("datasets")
transformers = pytest.importorskip("transformers")

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

GROUPS, WRITTEN = list(REFERENCES.values()), list(CANDIDATES.values())
LABELS = [group[-1] for group in GROUPS]
# An input ends with the number of its item. Their lengths differ, so that sorting moves them.
PROMPTS = [f"{'the ' * (n * 5 % 7)}sits {n}" for n in range(len(GROUPS))]
VOCABULARY = [*WORDS, *map(str, range(len(GROUPS)))]
PAD, END = 0, 1
BY_LENGTH = {"train_sampling_strategy": "group_by_length"}
WITH_INPUTS = {"include_for_metrics": ["inputs"]}


def encode(text):
    return [VOCABULARY.index(word) for word in text.split()]


def tiny_model(kind, captions):
    """A random model whose own `generate` is allowed only each item's caption."""
    if kind == "t5":
        sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
        config = transformers.T5Config(
            vocab_size=len(VOCABULARY), decoder_start_token_id=PAD, **sizes
        )
        model = transformers.T5ForConditionalGeneration(config)
    else:
        sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
        config = transformers.LlamaConfig(
            vocab_size=len(VOCABULARY),
            num_hidden_layers=1,
            pad_token_id=PAD,
            eos_token_id=END,
            **sizes,
        )
        model = transformers.LlamaForCausalLM(config)
    model.generation_config.max_new_tokens = 8
    generate = model.generate

    def guided(input_ids, labels=None, **options):
        start = 1 if kind == "t5" else input_ids.shape[1]

        def allowed(row, so_far):
            item = int(input_ids[row].max()) - len(WORDS)
            return [*encode(captions[item]), *[END] * 9][len(so_far) - start :][:1]

        return generate(input_ids=input_ids, prefix_allowed_tokens_fn=allowed, **options)

    model.generate = guided
    return model


def data_set(labels=LABELS):
    rows = {"input_ids": list(map(encode, PROMPTS)), "references": GROUPS}
    return datasets.Dataset.from_dict({**rows, "labels": [[*encode(one), END] for one in labels]})


def arguments(folder, **options):
    settings = {"per_device_eval_batch_size": 4, "predict_with_generate": True, "use_cpu": True}
    return transformers.Seq2SeqTrainingArguments(str(folder), **settings | options)


def trainer_of(kind, score, folder, captions=WRITTEN, trainer=None, **options):
    # A decoder-only model's loss needs inputs and labels of one length.
    padding = {} if kind == "t5" else {"padding": "max_length", "max_length": 16}
    tokenizer = make_tokenizer(VOCABULARY, padding_side="right" if kind == "t5" else "left")
    return (trainer or transformers.Seq2SeqTrainer)(
        tiny_model(kind, captions),
        arguments(folder, **options),
        transformers.DataCollatorForSeq2Seq(tokenizer, **padding),
        compute_metrics=score,
    )


def scorer(references=GROUPS, **options):
    return compute_metrics(make_tokenizer(VOCABULARY), references, "bleu,cider", **options)


def evaluated(trainer, rows=None):
    """The scores, without the loss and the timings."""
    logged = trainer.evaluate(rows or data_set())
    return {key[5:]: value for key, value in logged.items() if key[5:6].isupper()}


def test_the_recipe(tmp_path):
    names = {"model": tiny_model("t5", WRITTEN), "tokenizer": make_tokenizer(VOCABULARY)}
    scores = run("Seq2Seq", args=arguments(tmp_path), dataset=data_set(), **names)["scores"]
    assert {key: scores[f"eval_{key}"] for key in one_call()} == one_call()


@pytest.mark.parametrize("kind", ["t5", "llama"])
@pytest.mark.parametrize("order", [{}, BY_LENGTH], ids=["in order", "by length"])
def test_a_perfect_model_gets_10(kind, order, tmp_path):
    alone = [[label] for label in LABELS]
    for references in alone, None:
        trainer = trainer_of(kind, scorer(references), tmp_path, LABELS, **order, **WITH_INPUTS)
        assert evaluated(trainer)["CIDEr"] == pytest.approx(10)


@pytest.mark.parametrize(
    "references",
    [GROUPS, REFERENCES, [[f"{text.upper()}." for text in group] for group in GROUPS]],
    ids=["lists", "by id", "before preprocessing"],
)
def test_rows_that_are_grouped_by_length_find_their_references(references, tmp_path):
    trainer = trainer_of("t5", scorer(references), tmp_path, **BY_LENGTH)
    labels = trainer.predict(data_set()).label_ids
    assert labels[:, :4].tolist() != [encode(label)[:4] for label in LABELS]
    assert evaluated(trainer) == one_call()


@pytest.mark.parametrize("listed", [False, True], ids=["cut short", "all alike"])
def test_labels_that_fit_several_items_are_paired_only_in_order(listed, tmp_path):
    labels = ["a" if listed else " ".join(label.split()[:2]) for label in LABELS]
    score = scorer(labels=labels if listed else None)
    assert evaluated(trainer_of("t5", score, tmp_path), data_set(labels)) == one_call()
    with pytest.raises(InputError, match="without group_by_length"):
        evaluated(trainer_of("t5", score, tmp_path, **BY_LENGTH), data_set(labels))


def test_another_split_is_refused_whatever_its_size(tmp_path):
    others = [label.replace("the", "a") for label in LABELS]
    trainer = trainer_of("t5", scorer(), tmp_path)
    with pytest.raises(InputError, match="11 of 11 labels are not among the references"):
        trainer.predict(data_set(others))
    with pytest.raises(InputError, match="evaluated 5 rows"):
        trainer.predict(data_set().select(range(5)))
    trainer.compute_metrics = scorer(labels=others)
    assert trainer.predict(data_set(others)).metrics["test_CIDEr"] == one_call()["CIDEr"]


def test_a_decoder_only_models_prompt_is_never_scored(tmp_path):
    with pytest.raises(InputError, match=r"include_for_metrics=\['inputs'\]"):
        evaluated(trainer_of("llama", scorer(), tmp_path))
    assert evaluated(trainer_of("llama", scorer(), tmp_path, **WITH_INPUTS)) == one_call()


def test_a_trainer_that_cuts_off_the_prompt_itself(tmp_path):
    class Cutting(transformers.Seq2SeqTrainer):
        def prediction_step(self, model, inputs, *others, **options):
            loss, tokens, labels = super().prediction_step(model, inputs, *others, **options)
            return loss, tokens[:, inputs["input_ids"].shape[1] :], labels

    for score, options in (scorer(strip_prompt=False), {}), (scorer(), WITH_INPUTS):
        trainer = trainer_of("llama", score, tmp_path, trainer=Cutting, **options)
        assert evaluated(trainer) == one_call()


def rows_for_training():
    pairs = list(zip(map(encode, PROMPTS), map(encode, LABELS), strict=True))
    return datasets.Dataset.from_dict(
        {
            "input_ids": [[*prompt, *label, END] for prompt, label in pairs],
            "labels": [[*[-100] * len(prompt), *label, END] for prompt, label in pairs],
        }
    )


def test_inputs_that_hold_the_answer_are_refused(tmp_path):
    with pytest.raises(InputError, match="inputs end with the labels"):
        evaluated(trainer_of("llama", scorer(), tmp_path, **WITH_INPUTS), rows_for_training())


def test_a_trainer_that_generates_from_the_masked_part_of_its_inputs(tmp_path):
    class Shortening(transformers.Seq2SeqTrainer):
        def prediction_step(self, model, inputs, *others, **options):
            prompt = inputs["input_ids"][inputs["labels"] < 0][None]
            return None, model.generate(prompt), inputs["labels"]

    options = {"per_device_eval_batch_size": 1, **WITH_INPUTS}
    trainer = trainer_of("llama", scorer(), tmp_path, trainer=Shortening, **options)
    assert evaluated(trainer, rows_for_training()) == one_call()
    with pytest.raises(InputError, match="repeats its prompt"):
        scorer()(trainer.predict(rows_for_training()))


@pytest.mark.parametrize("reduce", [None, lambda logits, _: logits[0].argmax(-1)])
def test_predictions_that_were_not_generated_are_refused(reduce, tmp_path):
    trainer = trainer_of("t5", scorer(), tmp_path, predict_with_generate=False)
    trainer.preprocess_logits_for_metrics = reduce
    with pytest.raises(InputError, match="predict_with_generate"):
        evaluated(trainer)


def test_groups_are_logged(tmp_path):
    by = ["few"] * 4 + ["many"] * 7
    scores = evaluated(trainer_of("t5", scorer(by=by), tmp_path, **BY_LENGTH))
    assert scores["CIDEr"] == one_call()["CIDEr"]
    assert scores["CIDEr/many"] == one_call(WRITTEN[4:], GROUPS[4:])["CIDEr"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": "cidre"}, "unknown metric"),
        ({"tokenizer": "none such"}, "tokenizer"),
        ({"threads": -3}, "threads"),
        ({"tokeniser": "13a"}, "tokeniser"),
        ({"by": ["few", "many"]}, "group"),
        ({"labels": ["a dog"]}, "a string for each of the 11 rows"),
        ({"references": None, "by": ["few"]}, "Give those too"),
        ({"references": [["a dog"], []]}, "references"),
        ({"decoder": GROUPS}, "decoder must be"),
    ],
)
def test_the_options_are_checked_when_it_is_built(options, message):
    usual = {"decoder": make_tokenizer(), "references": GROUPS, "metrics": "cider"}
    with pytest.raises((InputError, TypeError), match=message):
        compute_metrics(**usual | options)


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback device")
def test_rows_that_two_processes_repeat_count_once(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {
        "PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[1]), *sys.path]),
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(port),
        "GLOO_SOCKET_IFNAME": "lo",
        "WORLD_SIZE": "2",
        "LOCAL_WORLD_SIZE": "2",
        "OMP_NUM_THREADS": "1",
    }
    ranks = [
        subprocess.Popen(
            [sys.executable, __file__],
            cwd=tmp_path,
            env={**os.environ, **settings, "RANK": rank, "LOCAL_RANK": rank},
        )
        for rank in "01"
    ]
    try:
        assert [rank.wait(200) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
    by_label = dict(capscore.score(WRITTEN, [[label] for label in LABELS], "bleu,cider"))
    assert json.loads((tmp_path / "0.json").read_text()) == [2, one_call(), by_label]


if __name__ == "__main__":
    trainers = [
        trainer_of("t5", scorer(given), ".", ddp_backend="gloo") for given in (GROUPS, None)
    ]
    found = [trainers[0].args.world_size, *map(evaluated, trainers)]
    Path(f"{os.environ['RANK']}.json").write_text(json.dumps(found))
