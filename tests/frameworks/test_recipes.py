"""The manual's recipes for TRL, evaluate and Lightning, in the real frameworks on tiny models."""

import json
import os
import subprocess
import sys

import pytest

import capscore
from tiny_training import (
    CANDIDATES,
    REFERENCES,
    WORDS,
    make_tokenizer,
    no_network,  # noqa: F401
    one_call,
    recipe,
    run,
)

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

GROUPS = {key: "few" if key < 105 else "many" for key in REFERENCES}


def train_with_grpo(tokenizer, rows, folder, monkeypatch):
    """Run the recipe, and give each step's ids, token ids and rewards."""
    from datasets import Dataset
    from transformers import LlamaConfig, LlamaForCausalLM
    from trl import GRPOConfig

    steps, call = [], capscore.TextReward.__call__

    def recorded(self, **fields):
        steps.append((fields["image_id"], fields["completion_ids"], call(self, **fields)))
        return steps[-1][-1]

    monkeypatch.setattr(capscore.TextReward, "__call__", recorded)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), num_hidden_layers=1, **sizes))
    before = model.lm_head.weight.detach().clone()
    args = GRPOConfig(
        output_dir=str(folder),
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
    dataset = Dataset.from_list(rows)
    run("GRPO", model=model, args=args, dataset=dataset, tokenizer=tokenizer, references=REFERENCES)
    assert len(steps) == 3
    assert not before.equal(model.lm_head.weight)
    assert model.lm_head.weight.isfinite().all()
    return steps


CHAT = [{"role": "user", "content": "the"}]


@pytest.mark.parametrize("prompt", ["the", CHAT], ids=["text", "chat"])
def test_grpo(prompt, tmp_path, monkeypatch):
    tokenizer, scorer = make_tokenizer(), capscore.Scorer(REFERENCES, "cider")
    rows = [{"prompt": prompt, "image_id": key} for key in REFERENCES]
    for ids, tokens, rewards in train_with_grpo(tokenizer, rows, tmp_path, monkeypatch):
        texts = tokenizer.batch_decode(tokens, skip_special_tokens=True)
        assert rewards == [
            scorer.score(dict([pair]))["CIDEr"] for pair in zip(ids, texts, strict=True)
        ]
        assert len(set(rewards)) > 2


def test_grpo_with_rows_of_another_task(tmp_path, monkeypatch):
    rows = [{"prompt": "the", "image_id": key} for key in (100, None, 101, None, 102, 103)]
    steps = train_with_grpo(make_tokenizer(), rows, tmp_path, monkeypatch)
    pairs = [pair for ids, _, rewards in steps for pair in zip(ids, rewards, strict=True)]
    assert {(key is None, reward is None) for key, reward in pairs} == {
        (True, True),
        (False, False),
    }


# With this, TRL hands over messages from which the tags have been parsed away.
PARSING = {
    "defaults": {"role": "assistant"},
    "start_anchor": "near",
    "fields": {
        "reasoning_content": {"open": "<think>", "close": "</think>", "content": "text"},
        "content": {"close": "<eos>", "content": "text"},
    },
}


@pytest.mark.parametrize("parsing", [None, PARSING], ids=["raw", "parsed"])
def test_grpo_with_a_chat_template_that_opens_reasoning(parsing, tmp_path, monkeypatch):
    tokenizer, scorer = make_tokenizer([*WORDS, "</think>"]), capscore.Scorer(REFERENCES, "cider")
    tokenizer.chat_template += "{% if add_generation_prompt %}near <think>{% endif %}"
    if parsing:
        tokenizer.add_tokens("<think>")
        tokenizer.response_template = parsing
    rows = [{"prompt": CHAT, "image_id": key} for key in REFERENCES]
    unfinished, finished = [], []
    for step in train_with_grpo(tokenizer, rows, tmp_path, monkeypatch):
        for key, tokens, reward in zip(*step, strict=True):
            text = tokenizer.decode(tokens, skip_special_tokens=True)
            if "</think>" not in text:
                unfinished.append(reward)
            elif text.count("think>") == 1:
                finished.append(reward)
                assert reward == scorer.score({key: text.partition("</think>")[2]})["CIDEr"]
    assert set(unfinished) == {0}
    assert max(finished) > 0


def test_evaluate():
    candidates, groups = list(CANDIDATES.values()), list(REFERENCES.values())
    names = run("evaluate.load", candidates=candidates, groups=groups)
    assert names["scores"] == one_call()
    module = names["module"]
    for start in range(0, len(groups), 4):
        firsts = [group[0] for group in groups[start : start + 4]]
        module.add_batch(predictions=candidates[start : start + 4], references=firsts)
    assert module.compute(metrics="bleu,cider") == one_call(candidates, [g[:1] for g in groups])


@pytest.mark.parametrize("start", [0, 1], ids=["a string first", "a list first"])
def test_evaluate_reads_strings_among_lists(start):
    import evaluate

    from capscore.integrations import EVALUATE_MODULE

    candidates, groups = list(CANDIDATES.values())[start:], list(REFERENCES.values())[start:]
    mixed = [group[0] if len(group) == 1 else group for group in groups]
    module, wanted = evaluate.load(EVALUATE_MODULE), one_call(candidates, groups)
    assert module.compute(predictions=candidates, references=mixed, metrics="bleu,cider") == wanted
    module.add(predictions=candidates[0], references=mixed[0])
    for candidate, references in zip(candidates[1:], mixed[1:], strict=True):
        module.add(prediction=candidate, reference=references)
    by = ["a"] * 5 + ["b"] * (len(groups) - 5)
    scores = module.compute(metrics="bleu,cider", by=by)
    assert scores["CIDEr"] == wanted["CIDEr"]
    assert scores["CIDEr/a"] == one_call(candidates[:5], groups[:5])["CIDEr"]
    for odd in {"predictions": ["a", ["b"]]}, {"references": ["a", ["b", None]]}:
        with pytest.raises(capscore.InputError, match="must be strings"):
            module.add_batch(**{"predictions": ["a", "b"], "references": ["a", "b"], **odd})


# Eleven items on two ranks, so the sampler repeats one. Its second caption differs, as a sampled
# one would. Afterwards only one rank has a batch. Last, batches come without ids: first with the
# repeat, and then without it.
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
        keys, unnamed = list(references)[self.global_rank :: 2], []
        for own in (keys + [100])[:6], keys:
            metric = CaptionScores("cider")
            metric.update([candidates[key] for key in own], [references[key] for key in own])
            try:
                unnamed.append(metric.compute()["CIDEr"].item())
            except ValueError as error:
                unnamed.append("Pass ids" in str(error))
        with open(f"rank{self.global_rank}.json", "w") as file:
            json.dump([self.trainer.world_size, scores, lopsided, unnamed], file)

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
            [True, wanted["CIDEr"]],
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


@pytest.mark.parametrize("items", [2, 3, 4])
def test_the_metric_refuses_references_that_the_default_collation_transposed(items):
    from torch.utils.data import default_collate

    from capscore.integrations.torchmetrics import CaptionScores

    groups = [[f"{word} {n}" for word in ("a dog", "an owl", "the cat")] for n in range(items)]
    candidates = [group[0] for group in groups]
    batch = default_collate([{"references": group} for group in groups])
    metric = CaptionScores("bleu,cider")
    with pytest.raises(capscore.InputError, match="transposes"):
        metric.update(candidates, batch["references"])
    metric.update(candidates, [list(own) for own in zip(*batch["references"], strict=True)])
    assert metric.compute() == one_call(candidates, groups)


def test_the_metric_counts_an_exact_repeat_once_and_refuses_another_epochs_captions():
    from capscore.integrations.torchmetrics import CaptionScores

    metric = CaptionScores("bleu,cider", references=REFERENCES)
    for _ in range(2):
        metric.update(list(CANDIDATES.values()), ids=list(CANDIDATES))
    assert metric.compute() == one_call()
    metric.update(["an owl"], ids=[100])
    with pytest.raises(capscore.InputError, match="call reset between epochs"):
        metric.compute()


def test_the_metric_takes_the_options_of_score_and_answers_on_its_device(monkeypatch):
    import torch

    from capscore.integrations.torchmetrics import CaptionScores

    with pytest.raises(capscore.InputError, match="for its group"):
        CaptionScores("cider", references=REFERENCES, by={100: "few"})
    metric = CaptionScores(
        "cider", references=REFERENCES, tokenizer="char", by=GROUPS, compute_with_cache=False
    )
    metric.update(list(CANDIDATES.values()), ids=list(CANDIDATES))
    wanted = capscore.score(CANDIDATES, REFERENCES, "cider", tokenizer="char", by=GROUPS)
    assert metric.compute() == {
        "CIDEr": wanted["CIDEr"],
        **{f"CIDEr/{name}": group["CIDEr"] for name, group in wanted.groups.items()},
    }
    # Every machine has this second device. It holds no data, so the state cannot move there.
    monkeypatch.setattr(CaptionScores, "device", torch.device("meta"))
    assert {value.device.type for value in metric.compute().values()} == {"meta"}
