"""What the name of a field says of it.

Names are compared by `plain`, so `image_id`, `Image ID` and `imageId` are one.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import product
from typing import Literal

from capscore.readers.options import field_names

Side = Literal["candidates", "references"]

_NOT_A_LETTER = re.compile(r"[\W_]+")


def _set(names: str) -> frozenset[str]:
    return frozenset(names.split())


# Data sets also call their human answers so.
OUTPUT = _set("output response completion")
CANDIDATE = OUTPUT | _set(
    "candidate candidates cand prediction predictions pred preds predicted predict hypothesis "
    "hypotheses hyp hypo generated generation filteredresps"
)
REFERENCE = _set(
    "reference references ref refs gt gts groundtruth groundtruths gold target targets "
    "referencestrs"
)
# Names that either side may use. The vague ones count only if there is none of the others.
NEUTRAL = _set(
    "caption captions sentence sentences sent sents cap caps descs encap chcap captionstr"
)
VAGUE = _set(
    "raw sentencesraw description descriptions desc text texts expression expressions report "
    "comment answer answers annotation annotations phrase"
)
# Names of references only if there is no other, as they are as often those of classes.
LABEL = _set("label labels")
CAPTION = CANDIDATE | REFERENCE | NEUTRAL | VAGUE | LABEL

# Words that give a side to the name before or after them, as in `gt_answer` and `caption_pred`.
_MARKS: dict[Side, frozenset[str]] = {
    "candidates": CANDIDATE | _set("gen model"),
    "references": REFERENCE | _set("true human expected correct"),
}
_MARKED = (NEUTRAL | VAGUE | OUTPUT) - {"comment"}
# These look marked, but say what the model or the pictured target is.
_NOT_MARKED = _set("modeldescription modeldesc targetdescription targetdesc")

# Words in the names of fields whose text is about a row, not a caption.
ASIDE = _set(
    "prompt prompts question questions instruction instructions input inputs query system context "
    "arguments comment comments note notes remark remarks title source license licenses category "
    "date time author tags error token tokens tokenized info meta metadata args config settings"
)
# Words that are taken for a header even as the only word on the first line of a text file.
LONE_HEADER = _set(
    "caption captions candidate candidates prediction predictions reference references"
)

ITEM_ID = _set(
    "imageid imgid cocoid videoid vidid vid clipid audioid youtubeid ytid soundid refid regionid "
    "itemid sampleid questionid"
)
FILE_NAME = _set(
    "filename fname file image img imagename imgname imagefile imagepath imgpath video videoname "
    "vidname videopath clip audio audiopath"
)
# These often number the captions, not the items, so they count only without an `ITEM_ID`.
GENERIC_ID = _set("id key uid name item")
ID = ITEM_ID | FILE_NAME | GENERIC_ID
ID_ENDINGS = ("id", "name", "file", "path", "key", "url")
INDEX = frozenset(("", "unnamed0", "index", "idx", "indexlevel0"))
CAPTION_ID = _set("captionid capid sentid senid sentenceid descid annid annotationid workerid")

# Names of people's ratings. The vague ones are as often those of a metric's scores or of classes.
VAGUE_RATING = _set("score scores label labels")
RATING = VAGUE_RATING | _set("rating ratings judgment judgement")

# Fields that divide a file into parts, of which `split` selects some.
PARTITION = _set("split language lang")
# Other fields that it looks at, if there is none of those.
SUBSET = _set("subset setname domain")
SPLITS = _set("train val valid validate validation dev test testa testb restval")

# Keys under which a JSON document keeps one side, and all those under which it keeps its rows.
PART_OF: dict[Side, frozenset[str]] = {
    "candidates": CANDIDATE | _set("results outputs generations"),
    "references": REFERENCE | _set("annotations"),
}
PARTS = _set(
    "sentences captions images videos audios data database items records rows samples logs"
).union(*PART_OF.values())

# VizWiz marks with these the references that its own evaluator leaves out.
FLAGS = ("is_precanned", "is_rejected")


def plain(name: object) -> str:
    """A field's name without case, spaces or punctuation."""
    return _NOT_A_LETTER.sub("", str(name)[:200].casefold())


def stem(name: object) -> str:
    """The name that `caption_1`, `caption_2` and so on share."""
    return plain(name).rstrip("0123456789")


def given_names(*options: str | Sequence[str] | None) -> set[str]:
    """The plain names in some field options, with the parts of `a.b` and `a+b` but no numbers."""
    parts = (part for name in field_names(*options) for part in (name, *re.split(r"[+.]", name)))
    return {name for name in map(plain, parts) if name and not name.isdecimal()}


def are_numbered(keys: Iterable[object]) -> bool:
    """Whether these keys number captions, and are not a record's fields."""
    return all(str(key)[-1:].isdecimal() for key in keys)


@cache
def _sides() -> dict[str, Side]:
    """Every name that says its side. The references' marks come last, to claim `gt_response`."""
    sides: dict[str, Side] = {}
    for side, marks in _MARKS.items():
        for mark, name in product(marks, _MARKED):
            sides[mark + name] = sides[name + mark] = side
    sides.update(dict.fromkeys(CANDIDATE, "candidates"))
    sides.update(dict.fromkeys(REFERENCE, "references"))
    return {name: side for name, side in sides.items() if name not in _NOT_MARKED}


def side_of(name: object) -> Side | None:
    """The side that a name plainly belongs to, if it does to one."""
    return _sides().get(stem(name))


def names_captions(name: object) -> bool:
    """Whether this is a known name for the captions of either side."""
    return stem(name) in CAPTION or side_of(name) is not None


def names_an_id(name: object) -> bool:
    """Whether this is a known name for an id, or ends like one."""
    return plain(name) in ID or plain(name).endswith(ID_ENDINGS)


def suggests(name: object, group: frozenset[str]) -> bool:
    """Whether a name, or a word in it, is in `group`, as in `alt_ref` and `blipPrediction`."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(name)[:200])
    return not group.isdisjoint(map(stem, [name, *words]))
