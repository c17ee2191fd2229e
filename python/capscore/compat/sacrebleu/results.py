"""The score and signature objects of sacreBLEU, which print as the originals do."""

import json
from dataclasses import dataclass

_SHORT_KEYS = {"nrefs": "#", "case": "c", "eff": "e", "smooth": "s", "version": "v"}


@dataclass(repr=False)
class BLEUScore:
    """`score` and `precisions` run from 0 to 100."""

    score: float
    counts: list[float]
    totals: list[float]
    precisions: list[float]
    bp: float
    sys_len: int
    ref_len: int

    name = "BLEU"

    @property
    def ratio(self) -> float:
        return self.sys_len / self.ref_len if self.ref_len else 0

    @property
    def prec_str(self) -> str:
        return "/".join(f"{precision:.1f}" for precision in self.precisions)

    def format(
        self, width: int = 2, score_only: bool = False, signature: str = "", is_json: bool = False
    ) -> str:
        score = f"{self.score:.{width}f}"
        if score_only:
            return score
        parts = (
            f"{self.prec_str} (BP = {self.bp:.3f} ratio = {self.ratio:.3f} "
            f"hyp_len = {self.sys_len} ref_len = {self.ref_len})"
        )
        signature = str(signature)
        if not is_json:
            return f"{self.name}{signature and '|'}{signature} = {score} {parts}"
        fields = {"name": self.name, "score": float(score), "signature": signature}
        settings = dict(pair.partition(":")[::2] for pair in signature.split("|") if pair)
        return json.dumps(
            {**fields, "verbose_score": parts, **settings}, indent=1, ensure_ascii=False
        )

    def __repr__(self) -> str:
        return self.format()


@dataclass(repr=False)
class BLEUSignature:
    """The settings of a score."""

    info: dict[str, object]

    def format(self, short: bool = False) -> str:
        keys = _SHORT_KEYS if short else {}
        return "|".join(f"{keys.get(key, key)}:{value}" for key, value in self.info.items())

    def __repr__(self) -> str:
        return self.format()
