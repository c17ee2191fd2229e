"""`PTBTokenizer`, which takes the references or, with `"res"`, the list of candidates."""

from typing import Any

from capscore.compat._errors import misread
from capscore.compat.pyciderevalcap._shared import entries
from capscore.compat.pycocoevalcap.tokenizer import ptbtokenizer
from capscore.compat.pycocoevalcap.tokenizer.ptbtokenizer import PUNCTUATIONS

__all__ = ["PUNCTUATIONS", "PTBTokenizer"]


class PTBTokenizer(ptbtokenizer.PTBTokenizer):
    def __init__(self, _source: str = "gts") -> None:
        if _source not in ("gts", "res"):
            raise misread(self, _source, "'gts' or 'res'")
        self.source = _source

    def tokenize(self, captions_for_image: Any) -> Any:
        if hasattr(captions_for_image, "items"):
            return super().tokenize(captions_for_image)
        ids, texts = entries(captions_for_image)
        groups = super().tokenize({at: [text] for at, text in enumerate(texts)})
        return [{"image_id": ids[at], "caption": group} for at, group in groups.items()]
