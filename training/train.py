"""Train the SPICE parser on the Java tool's parses, with a checkpoint after each epoch."""

import argparse
import gc
import math
import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from capscore._spice.model import END, START, UNKNOWN, features
from data import Parse, read_parses
from network import Network

BATCH_TOKENS = 1500
WARM_UP_STEPS = 100
# 16-bit sums are faster only on a processor that has instructions for them.
HALVED = torch.cpu._is_avx512_bf16_supported()

# Words that the Java parser treats differently from others with their tag.
SPECIAL = {"day", "night", "time", "morning", "evening", "afternoon", "being", "having", "getting"}

Batch = tuple[Tensor, Tensor]


class Inventory:
    """The features, tags and labels of the training data, in the order of the network's rows."""

    def __init__(self, parses: list[Parse]) -> None:
        self.counts = Counter(word for parse in parses for word in parse.words)
        spellings = Counter(name for word in self.counts for name in features(word)[1:])
        known = {features(word)[0] for word in self.counts}
        known |= {name for name, count in spellings.items() if count > 1}
        self.features = [UNKNOWN, START, END, *sorted(known)]
        self.tags = sorted({tag for parse in parses for tag in parse.tags})
        self.labels = sorted({label for parse in parses for label in parse.labels})

    def encode(self, parses: Iterable[Parse]) -> list[Batch]:
        """For each length, the features and the answers of all its sentences."""
        row, tag, label = (
            defaultdict(int, {name: number for number, name in enumerate(names)})
            for names in (self.features, self.tags, self.labels)
        )
        by_length = defaultdict(list)
        for parse in parses:
            by_length[len(parse.words)].append(parse)
        words = {word for group in by_length.values() for parse in group for word in parse.words}
        rows = {word: [row[name] for name in features(word)] for word in words}
        start, end = ([row[mark]] * len(features("")) for mark in (START, END))
        return [
            (
                torch.tensor([[start, *map(rows.__getitem__, p.words), end] for p in group]),
                torch.tensor(
                    [
                        [[tag[t] for t in p.tags], p.heads, [label[d] for d in p.labels]]
                        for p in group
                    ]
                ),
            )
            for group in by_length.values()
        ]

    def forgetting(self) -> Tensor:
        """For each feature, the chance that it is hidden, which teaches what unknown words do."""
        counts = {features(word)[0]: count for word, count in self.counts.items()}
        return torch.tensor([0.4 / (0.4 + counts.get(name, 1e9)) for name in self.features])


class Swapper:
    """Replaces words by others that always have the same tag.

    The Java parser sees little of such a word but its tag, so the tree stays right. Without this
    the network learns captions by heart.
    """

    def __init__(self, parses: list[Parse], inventory: Inventory) -> None:
        tagged = Counter(pair for p in parses for pair in zip(p.words, p.tags, strict=True))
        row = defaultdict(int, {name: number for number, name in enumerate(inventory.features)})
        pools: dict[str, list[list[int]]] = {tag: [] for tag in ("NN", "NNS", "JJ", "VBG")}
        for (word, tag), count in tagged.items():
            pure = count >= max(15, 0.99 * inventory.counts[word])
            if tag in pools and pure and word not in SPECIAL:
                pools[tag] += [[row[name] for name in features(word)]] * round(count**0.6)
        self.rows = torch.tensor([rows for pool in pools.values() for rows in pool])
        # For each word's feature, where its pool starts in `rows` and how long it is.
        self.spans = torch.zeros(len(row), 2, dtype=torch.long)
        start = 0
        for pool in pools.values():
            self.spans[[rows[0] for rows in pool]] = torch.tensor([start, len(pool)])
            start += len(pool)

    def __call__(self, inputs: Tensor, chance: float) -> Tensor:
        start, size = self.spans[inputs[..., 0]].unbind(-1)
        others = self.rows[start + (torch.rand(size.shape) * size).long()]
        return torch.where(
            ((size > 0) & (torch.rand(size.shape) < chance))[..., None], others, inputs
        )


def repeats(parse: Parse) -> int:
    """How often a text is seen in an epoch. The very short and the long are the hardest."""
    length = len(parse.words)
    return {1: 6, 2: 6, 3: 3, 4: 2, 5: 2}.get(length, 2 if length >= 18 else 1)


def batches(groups: list[Batch]) -> Iterator[Batch]:
    """Random batches of sentences of one length."""
    for inputs, answers in groups:
        parts = max(1, round(answers[:, 0].numel() / BATCH_TOKENS))
        for chosen in torch.randperm(len(inputs)).tensor_split(parts):
            yield inputs[chosen].transpose(0, 1), answers[chosen].transpose(0, 1)


class Muon(torch.optim.Optimizer):  # type: ignore[misc]
    """Momentum with orthogonalised steps, for matrices. It learns far more per epoch than Adam."""

    def __init__(self, matrices: list[Tensor], rate: float, decay: float) -> None:
        super().__init__(matrices, {"lr": rate})
        self.decay = decay
        self.shapes = defaultdict(list)
        for matrix in matrices:
            self.shapes[matrix.shape].append((matrix, torch.zeros_like(matrix)))

    def step(self) -> None:
        rate = self.param_groups[0]["lr"]
        for (rows, columns), pairs in self.shapes.items():
            steps = [m.grad.lerp(momentum.lerp_(m.grad, 0.05), 0.95) for m, momentum in pairs]
            x = torch.stack(steps)
            x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-9)
            x = x.bfloat16() if HALVED else x
            for _ in range(4):  # Newton-Schulz: drives every singular value towards 1
                gram = x.mT @ x
                x = torch.baddbmm(
                    x, x, gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), beta=3.4445
                )
            for (matrix, _), update in zip(pairs, x, strict=True):
                matrix.data.mul_(1 - rate * self.decay)
                matrix.data.add_(update, alpha=-rate * 0.2 * max(rows, columns) ** 0.5)


def accuracy(network: Network, groups: list[Batch]) -> str:
    """Shares of words with the right tag, and head and label; and of wholly right sentences."""
    tagged = attached = words = whole = sentences = 0
    with torch.no_grad():
        for inputs, answers in groups:
            tags, heads, labels = answers.unbind(1)
            tag_scores, arcs, label_scores = network(inputs.transpose(0, 1), heads)
            tag_right = tag_scores[-1].argmax(-1) == tags
            arc_right = (arcs.argmax(-1) == heads) & (label_scores.argmax(-1) == labels)
            tagged += int(tag_right.sum())
            attached += int(arc_right.sum())
            whole += int((tag_right & arc_right).all(1).sum())
            words += tags.numel()
            sentences += len(tags)
    return f"tags {tagged / words:.4f} LAS {attached / words:.4f} whole {whole / sentences:.4f}"


def resume(network: Network, inventory: Inventory, path: Path) -> None:
    """Load a checkpoint. A feature, tag or label that it lacks starts as a copy of its first."""
    with np.load(path) as stored:
        old = dict(stored)

    def chosen(kind: str) -> list[int]:
        rows = {name: row for row, name in enumerate(old[kind].tolist())}
        return [rows.get(name, 0) for name in getattr(inventory, kind)]

    kinds = {"embedding": "features", "taggers": "tags", "labeller": "labels"}
    for name, tensor in network.state_dict().items():
        array, layer = old[name], name.split(".")[0]
        if layer in kinds:
            array = array[chosen(kinds[layer])]
        elif layer == "hints" and name.endswith("weight"):
            array = array[:, chosen("tags")]
        tensor.copy_(torch.from_numpy(array))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("parses", type=Path, nargs="+")
    parser.add_argument("--epochs", type=int, default=14)
    parser.add_argument("--minutes", type=float, default=math.inf, help="finish within this time")
    parser.add_argument("--units", type=int, default=128)
    parser.add_argument("--layers", type=int, default=3)
    parser.add_argument("--rate", type=float, default=0.005)
    parser.add_argument("--decay", type=float, default=0.1)
    parser.add_argument("--dropout", type=float, default=0.1)
    parser.add_argument("--swap", type=float, default=0.7, help="the chance of swapping a word")
    parser.add_argument("--steady", action="store_true", help="do not let the rate fall to 0")
    parser.add_argument("--resume", type=Path, help="a checkpoint to start from")
    args = parser.parse_args()
    gc.disable()  # It would spend seconds on the parses, and nothing here makes cycles.
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    random.seed(0)

    parses = list(read_parses(args.parses))
    training = [parse for parse in parses if not parse.held_out]
    inventory = Inventory(training)
    groups = inventory.encode(parse for parse in training for _ in range(repeats(parse)))
    held_out = inventory.encode(p for p in parses if p.held_out and p.source == "coco")
    forgetting = inventory.forgetting()
    swap = Swapper(training, inventory)
    del parses, training

    shape = {"units": args.units, "layers": args.layers}
    names = {name: getattr(inventory, name) for name in ("features", "tags", "labels")}
    network = Network(**shape, **{name: len(values) for name, values in names.items()})
    if args.resume:
        resume(network, inventory, args.resume)
    inner = [
        p for name, p in network.named_parameters() if "weight_" in name or name == "roles.weight"
    ]
    others = [p for p in network.parameters() if not any(p is matrix for matrix in inner)]
    optimizers = [
        Muon(inner, args.rate, args.decay),
        torch.optim.AdamW(others, args.rate, (0.9, 0.99), weight_decay=0.03, fused=True),
    ]
    step, steps = 0, args.epochs * sum(1 for _ in batches(groups))
    start, left = time.monotonic(), 1.0
    while left > 0:
        shuffled = list(batches(groups))
        random.shuffle(shuffled)
        for inputs, answers in shuffled:
            step += 1
            left = 1 - max(step / steps, (time.monotonic() - start) / 60 / args.minutes)
            if left <= 0:
                break
            if len(inputs) > 7:
                inputs = swap(inputs, args.swap)
            inputs = inputs * (torch.rand(inputs.shape) >= forgetting[inputs])
            with torch.autocast("cpu", torch.bfloat16, enabled=HALVED):
                loss = network.loss(inputs, answers, args.dropout) / BATCH_TOKENS
            network.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            for optimizer in optimizers:
                rate = args.rate * min(step / WARM_UP_STEPS, 1 if args.steady else left)
                optimizer.param_groups[0]["lr"] = rate
                optimizer.step()
        weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
        np.savez(args.checkpoint, **names, **weights)
        print(
            f"epoch {step / len(shuffled):.1f}: held out",
            f"{accuracy(network, held_out)}, {time.process_time():.0f} s",
            flush=True,
        )


if __name__ == "__main__":
    main()
