"""Porter's stemmer ("An algorithm for suffix stripping", 1980), with nltk's amendments."""

from functools import lru_cache

_IRREGULAR = {
    "skies": "sky",
    "dying": "die",
    "lying": "lie",
    "tying": "tie",
    **{word + end: word for word in ("inning", "outing", "canning") for end in ("", "s")},
    **{word: word for word in ("sky", "news", "howe", "proceed", "exceed", "succeed")},
}


class _Step:
    """Replaces the longest of some suffixes, if what stays has at least a given measure."""

    def __init__(self, least_measure: int, rules: str) -> None:
        self.least_measure = least_measure
        self.endings = {rule.partition(">")[0]: rule.partition(">")[2] for rule in rules.split()}
        self.suffixes = tuple(sorted(self.endings, key=len, reverse=True))

    def __call__(self, word: str) -> str:
        for suffix in self.suffixes:
            if word.endswith(suffix):
                root = word[: -len(suffix)]
                return root + self.endings[suffix] if _measure(root) >= self.least_measure else word
        return word


_STEPS = (
    _Step(
        1,
        """ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble entli>ent eli>e ousli>ous
        ization>ize ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous aliti>al
        iviti>ive biliti>ble fulli>ful""",
    ),
    _Step(1, "icate>ic ative alize>al iciti>ic ical>ic ful ness"),
)
_LAST_STEP = _Step(2, "al ance ence er ic able ible ant ement ment ent ou ism ate iti ous ive ize")


class _Kinds(dict[int, str]):
    def __missing__(self, code: int) -> str:
        return "c"


_KINDS = _Kinds({code: "v" if chr(code) in "aeiou" else "c" for code in range(128)})
_KINDS[ord("y")] = "y"


def _kinds(word: str) -> str:
    """`v` for each vowel and `c` for each consonant. A y after a consonant is a vowel."""
    kinds = word.translate(_KINDS)
    if "y" not in kinds:
        return kinds
    settled = ["v"]
    for kind in kinds:
        settled.append(kind if kind != "y" else "v" if settled[-1] == "c" else "c")
    return "".join(settled[1:])


def _measure(word: str) -> int:
    return _kinds(word).count("vc")


def _is_short(word: str) -> bool:
    """Whether `word` is one short syllable, as in "hop"."""
    kinds = _kinds(word)
    return kinds == "vc" or (
        kinds.endswith("cvc") and word[-1] not in "wxy" and kinds.count("vc") == 1
    )


def _singular(word: str) -> str:
    if word.endswith("sses") or (word.endswith("ies") and len(word) != 4):
        return word[:-2]
    return word if word.endswith("ss") else word[:-1]


def _uninflected(word: str) -> str:
    if word.endswith("ied"):
        return word[:-1] if len(word) == 4 else word[:-2]
    if word.endswith("eed"):
        return word[:-1] if _measure(word[:-3]) else word
    root = word[:-2] if word.endswith("ed") else word[:-3]
    kinds = _kinds(root)
    if "v" not in kinds:
        return word
    if root.endswith(("at", "bl", "iz")):
        return root + "e"
    if root[-2:] == root[-1] * 2 and kinds[-1] == "c":
        return root if root[-1] in "lsz" else root[:-1]
    return root + "e" if _is_short(root) else root


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """The stem of `word` in lower case, as `nltk.stem.PorterStemmer().stem` gives it."""
    length, word = len(word), word.lower()
    if length <= 2 or word in _IRREGULAR:
        return _IRREGULAR.get(word, word)
    if word[-1] == "s":
        word = _singular(word)
    if word.endswith(("ed", "ing")):
        word = _uninflected(word)
    if word[-1] == "y" and len(word) > 2 and _kinds(word)[-2] == "c":
        word = word[:-1] + "i"
    if word[-1] == "i":
        if word.endswith("alli") and _measure(word[:-4]):
            word = word[:-2]
        elif word.endswith("logi") and _measure(word[:-3]):
            word = word[:-1]
    for step in _STEPS:
        if word.endswith(step.suffixes):
            word = step(word)
    if word.endswith(_LAST_STEP.suffixes):
        word = _LAST_STEP(word)
    elif word.endswith(("sion", "tion")) and _measure(word[:-3]) > 1:
        word = word[:-3]
    if word[-1] == "e" and _measure(word[:-1]) and not _is_short(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word[:-1]) > 1 else word
