"""The same three items in every layout that the readers know."""

import csv
import gzip
import io
import json
import pickle

CAPTIONS = [
    ["A brown dog, wet, runs past a café.", "The dog's ball rolls away"],
    ['"Stop" is painted on a wall', "red letters; white bricks", "a wall"],
    ["Two cats sleep on a sofa", "cats doze in the sun"],
]
NUMBERS = [42, 7, 1234]
FILES = ["dog.jpg", "wall 2.jpg", "cats.jpg"]
VIDEOS = ["video42", "video7", "video1234"]


def long_rows(ids):
    return [(id_, text) for id_, texts in zip(ids, CAPTIONS, strict=True) for text in texts]


def wide_rows(ids):
    return [(id_, *texts, "")[:4] for id_, texts in zip(ids, CAPTIONS, strict=True)]


def table(rows, separator=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


def json_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def _each(make, *ids):
    return [make(*row) for row in zip(*ids, CAPTIONS, strict=True)]


COCO = {
    "images": [{"id": n, "file_name": f} for n, f in zip(NUMBERS, FILES, strict=True)],
    "annotations": [
        {"id": n, "image_id": id_, "caption": text}
        for n, (id_, text) in enumerate(long_rows(NUMBERS))
    ],
}
KARPATHY = {
    "dataset": "coco",
    "images": _each(
        lambda id_, file, n, texts: {
            "cocoid": id_,
            "imgid": n,
            "filename": file,
            "split": "test" if n else "train",
            "sentids": [1, 2],
            "sentences": [{"tokens": t.split(), "raw": t, "imgid": n, "sentid": 1} for t in texts],
        },
        NUMBERS,
        FILES,
        range(3),
    ),
}
VIDEO_INFO = {
    "info": {"year": 2016},
    "videos": [
        {"id": n, "video_id": id_, "split": "test" if n else "train"}
        for n, id_ in enumerate([*VIDEOS, "video9"])
    ],
    "sentences": [
        {"sen_id": n, "video_id": id_, "caption": text}
        for n, (id_, text) in enumerate(long_rows(VIDEOS))
    ],
}
REFER = _each(
    lambda id_, texts: {
        "ref_id": id_,
        "ann_id": id_ + 1,
        "image_id": 5,
        "file_name": "one.jpg",
        "split": "testA",
        "sentences": [{"raw": "NOT THIS", "sent": text, "tokens": []} for text in texts],
    },
    NUMBERS,
)
_SPELLED = list(map(str, NUMBERS))
_MOVIES = [f"{video}.mp4" for video in VIDEOS]
_CLIPS = [f"-abc_{n}_{n + 5}" for n in range(3)]

# By file name: the content and the ids.
SAMPLES = {
    "coco.json": (json.dumps(COCO), NUMBERS),
    "coco.json.gz": (gzip.compress(json.dumps(COCO).encode(), mtime=0), NUMBERS),
    "results.json": (json.dumps(COCO["annotations"]), NUMBERS),
    "mapping.json": (json.dumps(dict(zip(FILES, CAPTIONS, strict=True))), FILES),
    "pycocoevalcap.json": (
        json.dumps(dict(_each(lambda n, texts: (n, [{"caption": t} for t in texts]), NUMBERS))),
        _SPELLED,
    ),
    "keyed-records.json": (
        json.dumps(dict(_each(lambda n, texts: (n, {"width": 3, "captions": texts}), FILES))),
        FILES,
    ),
    "lists.json": (json.dumps(CAPTIONS), range(3)),
    "columns.json": (json.dumps({"image_id": NUMBERS, "captions": CAPTIONS}), NUMBERS),
    "karpathy.json": (json.dumps(KARPATHY, indent="\t"), NUMBERS),
    "videodatainfo.json": (json.dumps(VIDEO_INFO), VIDEOS),
    "nested.json": (
        json.dumps(dict(_each(lambda id_, texts: (id_, dict(enumerate(texts, 70))), VIDEOS))),
        VIDEOS,
    ),
    "vatex.json": (
        json.dumps(_each(lambda id_, texts: {"videoID": id_, "enCap": texts}, VIDEOS)),
        VIDEOS,
    ),
    "vatex.jsonl": (
        json_lines(
            _each(
                lambda id_, texts: {
                    "vid_name": id_,
                    "duration": 10,
                    "descs": [{"desc": text, "desc_id": 1} for text in texts],
                },
                VIDEOS,
            )
        ),
        VIDEOS,
    ),
    "long.jsonl": (json_lines(COCO["annotations"]), NUMBERS),
    "refcoco-rows.json": (
        json.dumps([{"img_id": i, "sents": t, "bbox": [1, 2]} for i, t in long_rows(FILES)]),
        FILES,
    ),
    "refs(unc).p": (pickle.dumps(REFER, protocol=0), NUMBERS),
    "refs.bin": (pickle.dumps(REFER, protocol=2), NUMBERS),
    "flickr.token.txt": (
        "".join(f"{i}#{n}\t{t}\n" for n, (i, t) in enumerate(long_rows(FILES))),
        FILES,
    ),
    "flickr-spaces.txt": (
        "".join(f"{i}#zhm#{n} {t}\n" for n, (i, t) in enumerate(long_rows(VIDEOS))),
        VIDEOS,
    ),
    "file-names.txt": ("".join(f"{i}.mp4 {t}\n" for i, t in long_rows(VIDEOS)), _MOVIES),
    "captions.txt": (table([("image", "caption"), *long_rows(FILES)]), FILES),
    "pipes.csv": (
        table(
            [("image_name", " comment_number", " comment")]
            + [(i, f" {n}", t) for n, (i, t) in enumerate(long_rows(FILES))],
            "|",
        ),
        FILES,
    ),
    "msvd.csv": (
        table(
            [("", "VideoID", "Start", "End", "WorkerID", "Language", "Description")]
            + [(n, *i.split("_"), 9, "English", t) for n, (i, t) in enumerate(long_rows(_CLIPS))]
        ),
        _CLIPS,
    ),
    "msvd.tsv": ("".join(f"{i}\t{t}\n" for i, t in long_rows(VIDEOS)), VIDEOS),
    "headerless.csv": (table(long_rows(NUMBERS)), _SPELLED),
    "headerless-wide.tsv": (table(wide_rows(VIDEOS), "\t"), VIDEOS),
    "clotho.csv": (
        table([("file_name", "caption_1", "caption_2", "caption_3"), *wide_rows(FILES)]),
        FILES,
    ),
    "audiocaps.csv": (
        table(
            [("audiocap_id", "youtube_id", "start_time", "caption")]
            + [(n, i, 30, t) for n, (i, t) in enumerate(long_rows(VIDEOS))]
        ),
        VIDEOS,
    ),
    "pandas-lists.csv": (
        table([("id", "references"), *zip(NUMBERS, CAPTIONS, strict=True)]),
        _SPELLED,
    ),
}


def write(folder, name, content):
    """Save text as UTF-8, bytes as they are, and anything else as JSON."""
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
