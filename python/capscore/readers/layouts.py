"""The published layouts that the names of their fields alone would not settle.

docs/formats.md shows this table, and a test compares the two.
"""

from collections.abc import Iterable
from typing import NamedTuple

from capscore.readers.names import plain


class Layout(NamedTuple):
    """How one data set or tool lays out its files. What it leaves empty is found by its name.

    Attributes:
        required: The fields that its rows must have. `a|b` stands for either.
        part: The key of a JSON document under which the rows must stand, if they must.
        ids: Each way to identify an item, where `a+b` joins two fields.
        references: The dotted path to the references in a row.
        catalogue: Another list of the document, which describes the items, and its field that
            holds their ids.
        ignored: Fields that look like ids but number the captions.
        may_hold_a_name: Whether the references' field may hold just the name of a field of the
            records beside it, which has the real ones.
    """

    name: str
    required: tuple[str, ...]
    part: str = ""
    ids: tuple[str, ...] = ()
    references: str = ""
    catalogue: tuple[str, str] | None = None
    ignored: tuple[str, ...] = ()
    may_hold_a_name: bool = False


# The first that fits is used.
LAYOUTS = (
    Layout(
        "COCO, VizWiz",
        part="annotations",
        required=("image_id",),
        ids=("image_id",),
        references="caption",
        catalogue=("images", "id"),
        ignored=("id",),
    ),
    Layout(
        "MSR-VTT",
        part="sentences",
        required=("video_id",),
        ids=("video_id",),
        references="caption",
        catalogue=("videos", "video_id"),
    ),
    Layout(
        "refer",
        required=("ref_id", "sent|sentences|ann_id"),
        ids=("ref_id",),
        references="sentences.sent",
    ),
    Layout(
        "Karpathy",
        part="images",
        required=("sentences",),
        ids=("cocoid", "imgid", "filename"),
        references="sentences.raw",
    ),
    Layout("MSVD", required=("VideoID", "Start", "End"), ids=("VideoID+Start+End",)),
    Layout("Clotho", required=("file_name", "sound_id"), ids=("file_name",)),
    Layout("NExT-OE", required=("video", "qid"), ids=("video+qid",)),
    Layout(
        "lmms-eval",
        required=("target", "filtered_resps"),
        references="target",
        may_hold_a_name=True,
    ),
)
NO_LAYOUT = Layout("", ())


def find_layout(fields: Iterable[object], part: str = "") -> Layout:
    """The layout of rows that have these fields, and stand under this key of their document."""
    present = set(map(plain, fields))
    for layout in LAYOUTS:
        choices = (map(plain, required.split("|")) for required in layout.required)
        if layout.part in ("", plain(part)) and not any(map(present.isdisjoint, choices)):
            return layout
    return NO_LAYOUT
