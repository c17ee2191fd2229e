"""BLEU, ROUGE and CIDEr written the slow, obvious way, over lists of words."""

import math
from collections import Counter


def ngrams(words, n):
    return Counter(tuple(words[start : start + n]) for start in range(len(words) - n + 1))


def bleu_counts(candidate, references, n, reference_length):
    lengths = sorted(map(len, references))
    length = {
        "closest": min(lengths, key=lambda other: abs(other - len(candidate))),
        "shortest": lengths[0],
        "average": sum(lengths) / len(lengths),
    }[reference_length]
    matched, total = [], []
    for order in range(1, n + 1):
        most = Counter()
        for reference in references:
            most |= ngrams(reference, order)
        matched.append((ngrams(candidate, order) & most).total())
        total.append(ngrams(candidate, order).total())
    return [len(candidate), length, *matched, *total]


def bleu(counts, weights, smoothing):
    def ratio(above, below):
        if smoothing == "tiny":
            return (above + 1e-15) / (below + 1e-9)
        return above and (above / below if below else math.inf)

    n = (len(counts) - 2) // 2
    score = math.prod(
        ratio(counts[2 + order], counts[2 + n + order]) ** weight
        for order, weight in enumerate(weights)
    )
    brevity = ratio(counts[0], counts[1])
    return score * math.exp(min(0, 1 - 1 / brevity)) if brevity else 0.0


def rouge_n(candidate, references, n):
    matched = sum((ngrams(candidate, n) & ngrams(other, n)).total() for other in references)
    return matched and matched / sum(ngrams(other, n).total() for other in references)


def lcs(first, second):
    row = [0] * (len(second) + 1)
    for word in first:
        above, row = row, [0]
        for place, other in enumerate(second):
            row.append(above[place] + 1 if word == other else max(row[-1], above[place + 1]))
    return row[-1]


def rouge_l(candidate, references, beta, choice):
    def with_f(precision, recall):
        f = precision and (1 + beta**2) * precision * recall / (recall + beta**2 * precision)
        return f, precision, recall

    if not candidate:
        return 0, 0, 0
    pairs = []
    for reference in references:
        common = lcs(candidate, reference or [""])
        pairs.append((common / len(candidate), common / len(reference or [""])))
    if choice == "separate":
        return with_f(*map(max, zip(*pairs, strict=True)))
    return max((with_f(*pair) for pair in pairs), key=lambda scores: scores[0])


def cider(candidates, references, weights=(0.25,) * 4, clip=True, sigma=6.0, scale=10.0):
    scores = [0.0] * len(candidates)
    for n, weight in enumerate(weights, 1):
        frequency = Counter()
        for group in references:
            frequency.update({gram for words in group for gram in ngrams(words, n)})

        def vector(words, n=n, frequency=frequency):
            return {
                gram: count * math.log(len(references) / max(1, frequency[gram]))
                for gram, count in ngrams(words, n).items()
            }

        for item, (candidate, group) in enumerate(zip(candidates, references, strict=True)):
            ours = vector(candidate)
            for reference in group:
                theirs = vector(reference)
                dot = sum(
                    (min(value, theirs[gram]) if clip else value) * theirs[gram]
                    for gram, value in ours.items()
                    if gram in theirs
                )
                if dot:
                    cosine = dot / math.hypot(*ours.values()) / math.hypot(*theirs.values())
                    gap = max(len(candidate) - 1, 0) - max(len(reference) - 1, 0)
                    penalty = math.exp(-(gap**2) / (2 * sigma**2)) if sigma else 1
                    scores[item] += scale * weight * cosine * penalty / len(group)
    return scores
