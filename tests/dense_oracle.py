"""Dense captioning scores in the most obvious way, over any scorers with `compute_score`."""

import json
import random
import string
from functools import cache

THRESHOLDS = (0.3, 0.5, 0.7, 0.9)


def first_videos(submission, files, count):
    """The submission and the reference files, cut down to the first file's first videos."""
    references = [json.loads(path.read_text()) for path in files]
    kept = list(references[0])[:count]
    results = json.loads(submission.read_text())["results"]
    results, *references = (
        {v: part[v] for v in kept if v in part} for part in (results, *references)
    )
    return results, references


def jittered(results, seed=0):
    """The events, with each end moved by up to half the event's length."""
    chance = random.Random(seed)

    def moved(start, end):
        return sorted(time + (end - start) * chance.uniform(-0.5, 0.5) for time in (start, end))

    return {
        video: [{**event, "timestamp": moved(*event["timestamp"])} for event in events]
        for video, events in results.items()
    }


def pycocoevalcap_tools(meteor):
    """The real scorers by their keys, and the real tokenizer as a function of a list."""
    from pycocoevalcap.bleu.bleu import Bleu
    from pycocoevalcap.cider.cider import Cider
    from pycocoevalcap.meteor.meteor import Meteor
    from pycocoevalcap.rouge.rouge import Rouge
    from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

    def tokenize(texts):
        tokenized = PTBTokenizer().tokenize({n: [{"caption": t}] for n, t in enumerate(texts)})
        return [tokenized[n][0] for n in range(len(texts))]

    scorers = {
        ("BLEU-1", "BLEU-2", "BLEU-3", "BLEU-4"): Bleu(),
        ("ROUGE-L",): Rouge(),
        ("CIDEr",): Cider(),
    }
    if meteor:
        scorers["METEOR",] = Meteor()
    return scorers, tokenize


def tiou(one, other):
    overlap = max(0, min(one[1], other[1]) - max(one[0], other[0]))
    span = max(one[1], other[1]) - min(one[0], other[0])
    return overlap / (min(span, other[1] - other[0] + one[1] - one[0]) + 1e-8)


def mean(values):
    values = list(values)
    return sum(values) / len(values)


def corpus_scores(scorers, candidates, references):
    scores = {}
    for keys, scorer in scorers.items():
        value = [0] * len(keys)
        if candidates:
            value, _ = scorer.compute_score(
                dict(enumerate(references)), {n: [text] for n, text in enumerate(candidates)}
            )
        scores.update(zip(keys, value if isinstance(value, list) else [value], strict=True))
    return scores


def score(results, files, scorers, tokenize, protocol="2018", soda="best"):
    chance = random.Random(0)
    words = ["".join(chance.choices(string.ascii_lowercase, k=10 + n % 11)) for n in range(99)]
    junk = words if protocol == "2021" else ["abc123!@#"]
    videos = list(dict.fromkeys(video for file in files for video in file))
    predicted = {v: [(e["timestamp"], e["sentence"]) for e in results.get(v, [])] for v in videos}
    annotated = {
        v: [list(zip(f[v]["timestamps"], f[v]["sentences"], strict=True)) for f in files if v in f]
        for v in videos
    }
    ours = [" ".join(s for _, s in sorted(predicted[v], key=start)) for v in videos]
    theirs = [[" ".join(s for _, s in events) for events in annotated[v]] for v in videos]
    texts = [*junk, *ours, *(text for group in theirs for text in group)]
    texts += [s for v in videos for events in (predicted[v], *annotated[v]) for _, s in events]
    plain = ["".join(c if ord(c) < 128 else " " for c in text) for text in texts]
    tokens = dict(zip(texts, tokenize(plain), strict=True))

    found = [
        at_threshold(predicted[video], annotated[video], threshold, scorers, tokens, junk)
        for threshold in THRESHOLDS
        for video in videos
    ]
    scores = {key: mean(one[key] for one in found) for key in found[0]}
    if meteor := scorers.get(("METEOR",)):
        scores["SODA_c"] = stories(predicted, annotated, files, soda, meteor, tokens)
    scores["Coverage"] = mean(bool(predicted[video]) for video in videos)
    paragraphs = corpus_scores(
        scorers, [tokens[text] for text in ours], [[tokens[t] for t in group] for group in theirs]
    )
    return scores | {f"Paragraph-{key}": value for key, value in paragraphs.items()}


def start(event):
    return event[0][0]


def at_threshold(predicted, annotated, threshold, scorers, tokens, junk):
    candidates, references = [], []
    for times, sentence in predicted:
        matches = [s for events in annotated for t, s in events if tiou(times, t) >= threshold]
        for match in matches or [junk[len(candidates) % len(junk)]]:
            candidates.append(tokens[sentence])
            references.append([tokens[match]])
    precision = recall = 0
    for events in annotated if predicted else []:
        hits = [[tiou(ours, theirs) > threshold for theirs, _ in events] for ours, _ in predicted]
        precision = max(precision, mean(map(any, hits)))
        recall = max(recall, mean(map(any, zip(*hits, strict=True))))
    return corpus_scores(scorers, candidates, references) | {
        "Precision": precision,
        "Recall": recall,
    }


def stories(predicted, annotated, files, soda, meteor, tokens):
    def told(video, events):
        events = events if soda == "multi-reference" else sorted(events, key=start)
        return story(sorted(predicted[video], key=start), events, meteor, tokens)

    videos = [video for video in predicted if predicted[video] or soda == "best"]
    if soda == "merged":
        return mean(told(v, [e for events in annotated[v] for e in events]) for v in videos)
    if soda == "pdvc":
        return mean(
            mean(
                told(v, zip(file[v]["timestamps"], file[v]["sentences"], strict=True))
                for v in videos
                if v in file
            )
            for file in files
        )
    return mean(max(told(v, events) for events in annotated[v]) for v in videos)


def story(ours, theirs, meteor, tokens):
    cells = [(i, j) for i in range(len(ours)) for j in range(len(theirs))]
    if not cells:
        return 0
    _, values = meteor.compute_score(
        {(i, j): [tokens[ours[i][1]]] for i, j in cells},
        {(i, j): [tokens[theirs[j][1]]] for i, j in cells},
    )
    gains = {
        (i, j): tiou(ours[i][0], theirs[j][0]) * value
        for (i, j), value in zip(cells, values, strict=True)
    }

    @cache
    def best(i, j):
        if (i, j) not in gains:
            return 0
        return max(best(i + 1, j), best(i, j + 1), gains[i, j] + best(i + 1, j + 1))

    precision, recall = best(0, 0) / len(ours), best(0, 0) / len(theirs)
    return 2 * precision * recall / (precision + recall) if precision else 0
