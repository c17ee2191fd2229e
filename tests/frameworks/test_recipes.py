"""The manual's recipes, run in the real frameworks on tiny models that are built here."""

import importlib.util
import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import capscore

NEEDED = ["torch", "trl", "lightning", "torchmetrics", "evaluate"]
if not all(map(importlib.util.find_spec, NEEDED)):
    pytest.skip("needs the dependency group `frameworks`", allow_module_level=True)

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

PAGE = (Path(__file__).parents[2] / "docs" / "training.md").read_text("utf-8")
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


@pytest.fixture
def tokenizer():
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast, set_seed

    set_seed(0)
    words = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, "<pad>"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    template = "{% for message in messages %}{{ message.content }} {% endfor %}"
    return PreTrainedTokenizerFast(
        tokenizer_object=words, pad_token="<pad>", eos_token="<eos>", chat_template=template
    )


@pytest.mark.parametrize(
    "prompt", ["the", [{"role": "user", "content": "the"}]], ids=["text", "chat"]
)
def test_grpo(tokenizer, prompt, tmp_path, monkeypatch):
    from datasets import Dataset
    from transformers import LlamaConfig, LlamaForCausalLM
    from trl import GRPOConfig

    steps, call = [], capscore.TextReward.__call__

    def recorded(self, **fields):
        steps.append((fields["image_id"], fields["completion_ids"], call(self, **fields)))
        return steps[-1][-1]

    monkeypatch.setattr(capscore.TextReward, "__call__", recorded)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=len(WORDS), num_hidden_layers=1, **sizes))
    before = model.lm_head.weight.detach().clone()
    args = GRPOConfig(
        output_dir=str(tmp_path),
        max_steps=3,
        per_device_train_batch_size=8,
        num_generations=4,
        max_completion_length=6,
        learning_rate=1e-2,
        use_cpu=True,
        bf16=False,
        save_strategy="no",
        report_to=[],
    )
    dataset = Dataset.from_list([{"prompt": prompt, "image_id": key} for key in REFERENCES])
    run("GRPO", model=model, args=args, dataset=dataset, tokenizer=tokenizer, references=REFERENCES)
    assert len(steps) == 3
    assert not before.equal(model.lm_head.weight)
    scorer = capscore.Scorer(REFERENCES, "cider")
    for ids, tokens, rewards in steps:
        texts = tokenizer.batch_decode(tokens, skip_special_tokens=True)
        assert rewards == [
            scorer.score(dict([pair]))["CIDEr"] for pair in zip(ids, texts, strict=True)
        ]
        assert len(set(rewards)) > 2


def test_the_trainer(tokenizer, tmp_path):
    import torch
    from datasets import Dataset
    from transformers import Seq2SeqTrainingArguments, T5Config, T5ForConditionalGeneration

    from capscore.integrations.trainer import compute_metrics

    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
    config = T5Config(vocab_size=len(WORDS), decoder_start_token_id=2, **sizes)
    model = T5ForConditionalGeneration(config).eval()
    model.generation_config.max_length = 6
    groups = list(REFERENCES.values())
    inputs = tokenizer([group[0] for group in groups])["input_ids"]
    labels = [[*row, 1, -100] for row in inputs]
    dataset = Dataset.from_dict({"input_ids": inputs, "labels": labels, "references": groups})
    args = Seq2SeqTrainingArguments(
        str(tmp_path), per_device_eval_batch_size=4, predict_with_generate=True, use_cpu=True
    )
    names = run("Seq2Seq", model=model, args=args, dataset=dataset, tokenizer=tokenizer)
    texts = tokenizer.batch_decode(model.generate(torch.tensor(inputs)), skip_special_tokens=True)
    wanted = one_call(texts, groups)
    assert {key: names["scores"][f"eval_{key}"] for key in wanted} == wanted
    assert wanted["BLEU-1"] > 0

    output = names["trainer"].predict(dataset)
    by_label = compute_metrics(tokenizer, metrics="bleu,cider")
    assert by_label(output) == one_call(texts, [group[:1] for group in groups])
    with pytest.raises(capscore.InputError, match="predict_with_generate"):
        by_label(output._replace(predictions=(torch.zeros(11, 6, len(WORDS)).numpy(),)))


def test_evaluate():
    candidates, groups = list(CANDIDATES.values()), list(REFERENCES.values())
    names = run("evaluate.load", candidates=candidates, groups=groups)
    assert names["scores"] == one_call()
    module = names["module"]
    for start in range(0, len(groups), 4):
        firsts = [group[0] for group in groups[start : start + 4]]
        module.add_batch(predictions=candidates[start : start + 4], references=firsts)
    assert module.compute(metrics="bleu,cider") == one_call(candidates, [g[:1] for g in groups])


# Eleven items on two ranks, so the sampler repeats one. Its second caption differs, as a sampled
# one would. Afterwards only one rank has a batch.
VALIDATION = """
import json, torch

def generate(batch):
    keys, padding = batch["image_id"].tolist(), torch.distributed.get_rank() == 1
    return ["an owl" if padding and key == 100 else candidates[key] for key in keys]

class Checked(Captioner):
    def on_validation_epoch_end(self):
        scores = {key: value.item() for key, value in self.scores.compute().items()}
        super().on_validation_epoch_end()
        if self.global_rank == 1:
            self.scores.update(list(candidates.values()), ids=list(candidates))
        lopsided = self.scores.compute()["CIDEr"].item()
        self.scores.reset()
        with open(f"rank{self.global_rank}.json", "w") as file:
            json.dump([self.trainer.world_size, scores, lopsided], file)

loader = torch.utils.data.DataLoader([{"image_id": key} for key in references], batch_size=4)
trainer = lightning.Trainer(accelerator="cpu", devices=2, strategy="ddp_fork", logger=False)
(logged,) = trainer.validate(Checked(), loader)
print(json.dumps(logged))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks, and names Linux's loopback device")
def test_lightning_on_two_processes(tmp_path):
    script = (
        f"references, candidates = {REFERENCES}, {CANDIDATES}\n{recipe('Lightning')}{VALIDATION}"
    )
    env = {**os.environ, "MASTER_ADDR": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo"}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    wanted = one_call()
    for rank in range(2):
        assert json.loads((tmp_path / f"rank{rank}.json").read_text()) == [
            2,
            wanted,
            wanted["CIDEr"],
        ]
    assert json.loads(done.stdout.splitlines()[-1]) == pytest.approx(wanted)
    assert "CapscoreWarning" not in done.stderr


def test_the_metric_with_references_in_each_batch():
    from torchmetrics import MetricCollection

    from capscore.integrations.torchmetrics import CaptionScores

    both = MetricCollection({"a": CaptionScores("bleu"), "b": CaptionScores("cider")})
    candidates, groups = list(CANDIDATES.values()), list(REFERENCES.values())
    for _ in range(2):
        both.reset()
        both.update(candidates[:4], groups[:4])
        assert both(candidates[4:], groups[4:]) == one_call(candidates[4:], groups[4:])
        assert both.compute() == one_call()

    metric = CaptionScores("cider")
    with pytest.raises(capscore.InputError, match="transposes"):
        metric.update(candidates, list(zip(*groups, strict=False)))
    with pytest.raises(capscore.InputError, match="give the references"):
        metric.update(candidates)
    metric = CaptionScores("cider", references=REFERENCES)
    metric.update(candidates, ids=[100] * 11)
    with pytest.warns(capscore.CapscoreWarning, match="10 items repeat an id"):
        metric.compute()
