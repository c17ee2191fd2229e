"""The layouts that are recognised, as the names that they give their fields.

Names are compared by `plain`, so `image_id`, `Image ID` and `imageId` are one.
"""

import re
from collections.abc import Iterable


def plain(name: object) -> str:
    """A field's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", str(name)[:200].casefold())


def stem(name: object) -> str:
    """The name that `caption_1`, `caption_2` and so on share."""
    return plain(name).rstrip("0123456789")


def are_numbered(keys: Iterable[object]) -> bool:
    """Whether these keys number captions, and are not a record's fields."""
    return all(plain(key) != stem(key) for key in keys)


def suggests(name: object, group: frozenset[str]) -> bool:
    """Whether a name, or a word in it, is in `group`, as in `pred_text` and `blipPrediction`."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(name)[:200])
    if plain(name).endswith(ID_ENDINGS):
        return False
    return not group.isdisjoint(map(stem, [name, *words]))


def _set(names: str) -> frozenset[str]:
    return frozenset(names.split())


CANDIDATE = _set(
    "candidate candidates cand prediction predictions pred preds predicted hypothesis hypotheses "
    "hyp hypo generated generation output response predcaption predictedcaption captionpredicted "
    "generatedcaption generatedtext candidatecaption modelcaption modeloutput predsent "
    "predict filteredresps completion"
)
REFERENCE = _set(
    "reference references ref refs gt gts groundtruth groundtruths gold target targets gtcaption "
    "gtcaptions refcaption refcaptions referencecaption referencecaptions captionreference "
    "groundtruthcaption groundtruthcaptions humancaption humancaptions gtsent gtsents "
    "referencestrs"
)
# Names that either side may use. One of an earlier group wins over one of a later group.
NEUTRAL = (
    _set("caption captions sentence sentences sent sents cap caps descs encap chcap captionstr"),
    _set("raw sentencesraw description descriptions desc text texts expression expressions report"),
    _set("comment answer answers annotation annotations phrase"),
)
# Names of references only if there is no other, as they are as often those of classes.
LABEL = _set("label labels")
CAPTION = CANDIDATE.union(REFERENCE, LABEL, *NEUTRAL)
# Words in the names of fields whose text is about a row, not a caption.
ASIDE = _set(
    "prompt prompts question questions instruction instructions input inputs query system context "
    "arguments comment comments note notes remark remarks title source license category "
    "date time author tags error token tokens tokenized"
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

# Where these fields stand together, those on the right identify an item.
COMPOSITE_IDS = (
    (_set("videoid start end"), ("videoid", "start", "end")),  # MSVD
    (_set("refid annid"), ("refid",)),  # refer
    (_set("refid sentences"), ("refid",)),
    (_set("refid sent"), ("refid",)),
    (_set("filename soundid"), ("filename",)),  # Clotho's metadata
)

# Fields that divide a file into parts, one of which `split` selects.
PARTITION = _set("split language lang")
# Other fields that it looks at, if there is none of those.
SUBSET = _set("subset setname domain")
SPLITS = _set("train val valid validate validation dev test testa testb restval")

# Keys under which a JSON document keeps its records, in order of precedence.
CONTAINERS = (
    "annotations", "sentences", "predictions", "results", "captions", "images", "videos",
    "audios", "data", "items", "records", "rows", "samples", "logs",
)  # fmt: skip
# Keys of the parts of a document that holds both sides.
SIDED_PARTS = {
    "candidates": CANDIDATE | {"results"},
    "references": REFERENCE | {"annotations"},
}
# Lists that describe the items: their key, their id field, and that field in the records.
CATALOGUES = (("images", "id", "image_id"), ("videos", "video_id", "video_id"))

# VizWiz marks with these the references that its own evaluator leaves out.
FLAGS = ("is_precanned", "is_rejected")

# The `id_field` that pairs rows by their order.
ROW_ORDER = "#"
