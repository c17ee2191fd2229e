"""The parser's network in PyTorch. rust/core/src/network/ runs the same sums for inference."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, relu

EMBEDDING = 64
ARC = 96
LABEL = 96
REACH = 8


class Network(nn.Module):  # type: ignore[misc]
    """Stacked BiLSTMs that tag after every layer and pass their guess up to the next.

    The Java parser builds its tree from tags more than from words, so the upper layers are told
    which tags the lower ones believe in.
    """

    def __init__(self, *, features: int, tags: int, labels: int, units: int, layers: int) -> None:
        super().__init__()
        width = 2 * units
        self.embedding = nn.EmbeddingBag(features, EMBEDDING, mode="sum")
        nn.init.normal_(self.embedding.weight, std=0.1)
        self.lstms = nn.ModuleList(
            nn.LSTM(width if layer else EMBEDDING, units, bidirectional=True)
            for layer in range(layers)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(layers))
        self.taggers = nn.ModuleList(nn.Linear(width, tags) for _ in range(layers))
        self.hints = nn.ModuleList(nn.Linear(tags, width) for _ in range(layers))
        self.roles = nn.Linear(width, 2 * ARC + 2 * LABEL)
        self.biaffine = nn.Linear(ARC, ARC)
        nn.init.zeros_(self.biaffine.weight)
        self.distance = nn.Parameter(torch.zeros(2 * REACH + 1))
        self.labeller = nn.Linear(LABEL, labels)

    def forward(
        self, features: Tensor, heads: Tensor | None = None, drop: float = 0.0
    ) -> tuple[list[Tensor], Tensor, Tensor]:
        """Scores of each layer's tags, of every head, and of the labels of `heads` or the best.

        `features` is (position, sentence, feature) and includes the start and end marks; the start
        mark stands for the root. The results are (sentence, word, choice).
        """
        positions, sentences, _ = features.shape
        state = self.embedding(features.flatten(0, 1)).view(positions, sentences, -1)
        tags = []
        for layer, lstm in enumerate(self.lstms):
            output = lstm(state)[0]
            if drop:  # one mask for a whole sentence: drawing one a word costs a tenth more time
                output = output * ((torch.rand(output.shape[1:]) >= drop) / (1 - drop)).to(output)
            state = self.norms[layer](state + output if layer else output)
            scores = self.taggers[layer](state)
            state = state + self.hints[layer](scores.softmax(-1))
            tags.append(scores[1:-1].transpose(0, 1))
        roles = self.roles(state[:-1].transpose(0, 1))
        child, head, label_child, label_head = roles.split([ARC, ARC, LABEL, LABEL], -1)
        arcs = self.biaffine(relu(child[:, 1:])) @ relu(head).transpose(1, 2)
        place = torch.arange(positions - 1)
        offset = place[None] - place[1:, None]
        arcs = arcs.float() + self.distance[offset.clamp(-REACH, REACH) + REACH]
        arcs = arcs.masked_fill(offset == 0, -1e4)
        if heads is None:
            heads = arcs.argmax(-1)
        chosen = label_head.gather(1, heads[..., None].expand(-1, -1, LABEL))
        labels = self.labeller(relu(label_child[:, 1:] + chosen))
        return tags, arcs, labels

    def loss(self, features: Tensor, answers: Tensor, drop: float) -> Tensor:
        """Cross-entropy, summed over words. `answers` is (tag or head or label, sentence, word)."""
        tags, arcs, labels = self(features, answers[1], drop)

        def cost(scores: Tensor, answer: Tensor) -> Tensor:
            return cross_entropy(scores.float().flatten(0, 1), answer.flatten(), reduction="sum")

        early = sum(cost(scores, answers[0]) for scores in tags[:-1])
        last = cost(tags[-1], answers[0]) + cost(arcs, answers[1]) + cost(labels, answers[2])
        return last + 0.2 * early
