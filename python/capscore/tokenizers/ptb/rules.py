"""The token classes of Stanford CoreNLP 3.4.1's PTBTokenizer, as patterns over a text's shape."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from capscore.tokenizers.ptb import characters as ch
from capscore.tokenizers.ptb import words

Action = Callable[[str], str]


class Rule:
    """One form of token.

    `first` holds the characters it can start with, and the text must hold one of `needs`
    (characters, or pairs of them in lower case); both only save compiling and trying the pattern.
    What group `ahead` matches counts toward the length but is not consumed. Group `word` must be
    in `listed`. When the rule fails, it would also fail anywhere within a match of `barren`:
    skipping that keeps the scan linear.
    """

    def __init__(
        self,
        first: str,
        source: str,
        action: Action = str,
        *,
        needs: Sequence[str] = "",
        listed: dict[str, bool] | None = None,
        barren: str = "",
    ) -> None:
        self.first = first
        self.source = source
        self.action = action
        self.needs = needs
        self.listed = listed
        self.barren = barren
        self.looks_ahead = "?P<ahead>" in source

    @cached_property
    def match(self) -> Callable[[str, int], re.Match[str] | None]:
        return re.compile(self.source, re.DOTALL).match

    @cached_property
    def match_plain(self) -> Callable[[str, int], re.Match[str] | None]:
        """`match` for ASCII text without entities, which compiles in half the time."""
        source = self.source.replace(f"|{_ACCENT}", "").replace("|&(?i:apos);", "")
        source = source.translate(dict.fromkeys(map(ord, ch.LOOK_ALIKES + "’‘‛、")))
        return re.compile(source, re.DOTALL | re.ASCII).match


_FOLD = str.maketrans(ch.LOOK_ALIKES, "iisk")


def folded(word: str) -> str:
    return (word if word.isascii() else word.translate(_FOLD)).lower()


def is_listed(word: str, entries: dict[str, bool]) -> bool:
    key = folded(word)
    capital = entries.get(key)
    if capital is None or (capital and word[0] not in _UPPER):
        return False
    return key not in words.SMALL_LETTER or word[words.SMALL_LETTER[key]].islower()


def _soft(token: str) -> str:
    return token.replace("\xad", "") or "-"


def _glued(token: str) -> str:
    return token.replace(" ", "\xa0")


def _round(token: str) -> str:
    return _glued(token).replace("(", "-LRB-").replace(")", "-RRB-")


def _ampersand(token: str) -> str:
    return re.sub("(?i)&amp;", "&", token)


_QUOTES = {
    ord(mark): plain
    for plain, marks in {"`": "‘‛‹\x91", "``": "“«\x93", "'": "’›\x92", "''": '”»\x94"'}.items()
    for mark in marks
}


def _quotes(token: str) -> str:
    return token.replace("&apos;", "'").replace("&quot;", "''").translate(_QUOTES)


_SPELLED = {
    "(": "-LRB-",
    ")": "-RRB-",
    "[": "-LSB-",
    "]": "-RSB-",
    "{": "-LCB-",
    "}": "-RCB-",
    "¼": "1/4",
    "½": "1/2",
    "¾": "3/4",
    "⅓": "1/3",
    "⅔": "2/3",
    "¢": "cents",
    "£": "#",
    **dict.fromkeys("€¤₠\x80", "$"),
}

# Sets of characters.
_UPPER = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_ASCII = _UPPER + _UPPER.lower()
_ANY_CASE = _ASCII + ch.LOOK_ALIKES
_LETTERS = _ANY_CASE + ch.LETTER
_FIGURES = "0123456789"
_DIGITS = _FIGURES + ch.DIGIT
_ALNUMS = _ASCII + _FIGURES
_WORD_STARTS = _LETTERS + ch.MARK + "\xad&"
_APOSTROPHES = "'’\x92&"
_LOOSE = _APOSTROPHES + "`‘‛\x91"
_CURLY = "`‘’‚‛“”„‟\x91\x92\x93\x94‹›«»"
_BLANKS = " \t\xa0" + ch.BLANK
# Only a whole file has these. In its shape, VT also stands for U+2028 and U+2029.
_LINE_ENDS = "\n\r\v\f"
_EYES = "-^=~<>'x"
_SYMBOLS = "%&+,./:;<=>\\^|~⁄、" + ch.SYMBOL + ch.RAISED + ch.LOWERED + ch.SIGN
_PAUSES = ",;:、"
_PERIOD_AND_PAUSE = [f".{pause}" for pause in _PAUSES]
ANY = "any character"

# Pieces of patterns.
_L = f"A-Za-z{ch.LOOK_ALIKES}{ch.LETTER}"
_D = f"[0-9{ch.DIGIT}]"
_LD = f"[{_L}0-9{ch.DIGIT}]"
_ACCENT = "&[aeiouAEIOU](?i:acute|grave|uml);"
_APOSTROPHE = "(?:['’\x92]|&(?i:apos);)"
_TICK = "(?:['’\x92`‘‛\x91]|&(?i:apos);)"
_CLITIC = f"{_APOSTROPHE}(?:[smdSMD]|(?i:re|ve|ll))"
_NEGATION = f"[nN]{_TICK}[tT]"
_BLANK = f"[{_BLANKS}\x85{_LINE_ENDS}]"
_GAP = "[ \xa0]"
_STOPPERS = ' \t\n\r\f"<>()|'
_NAME = "[A-Za-z][A-Za-z0-9_:.-]*"
_DECLARATION = "<[!?][A-Za-z-][^>\n\r]*"
_TAG = (
    f"""(?:<{_NAME}(?: +{_NAME}(?: *= *(?:'[^']*'|"[^"]*"))?)* *(?:/ *)?"""
    f"|</{_NAME} *|{_DECLARATION})>"
)
_WWW = f"[wW]{{3}}(?:\\.[^{_STOPPERS}.,!?{{}}]+)+"
_LABEL = "[^\t\n\r\f -\"$'-),-`{-}]+"
_HOST = f"{_LABEL}(?:\\.{_LABEL})*"
_MAIL = f"{_STOPPERS}{{}}\xa0"
_MAILBOX = f"(?:<|&(?i:lt);)?[A-Za-z0-9][^{_MAIL}]*"
_HEAD = "[A-Za-z0-9][A-Za-z0-9.,\xad]*"
_HYPHENATED = f"{_HEAD}(?:-(?:(?:[A-Za-z]\\.){{2,}}|[A-Za-z0-9\xad]+))+"
_RUN = f"(?:[dDlLoO]{_TICK}{_LD})?{_LD}+"
_JOINED = f"{_RUN}(?:[-_{ch.HYPHEN}]{_RUN})*"
_CAPITALS = "[A-Z]+(?:(?:&(?i:amp);|[&+])[A-Z]+)+"
_PART = "[A-Za-z0-9]+(?:-[A-Za-z]+){0,2}"
_INITIALISM = r"(?i:(?:canada|eu|japan|korean|non|sino)-u\.s|u\.s\.-u\.(?:k|s\.s\.r))"
_KEPT_PERIOD = f"\\.(?P<ahead>[{_PAUSES}])"
_SEPARATOR = "[- \xa0]"
_LINE = f"(?:[0-9]{{3,4}}{_SEPARATOR}[0-9]{{3,5}}|[0-9]{{6,9}})"
_WORD_LETTER = f"(?:[{_L}{ch.MARK}\xad]|{_ACCENT})"
_WORD_REST = f"(?:[{_L}{ch.MARK}\xad0-9{ch.DIGIT}]|{_ACCENT})"
_WORD = f"{_WORD_LETTER}{_WORD_REST}*(?:[.!?]{_WORD_LETTER}{_WORD_REST}*)*"
_FILE = f"{_WORD_REST}+(?:\\.{_WORD_REST}+)*"
_ABBREVIATION = f"(?P<word>[{_L}]{{2}}\\.[dD](?<=[dDhH]..)|[{_L}]{{2,7}})"
_ACRONYM = f"(?:{_INITIALISM}|[A-Za-z](?:\\.[A-Za-z])+)"
_PERIOD_BEFORE_WORD = f"(?P<ahead>\\.{_BLANK}+(?P<word>[{_L}.]{{1,12}}){_BLANK})"
_PERIOD_BEFORE_TAG = f"(?P<ahead>\\.{_BLANK}+{_TAG}{_BLANK})"


def _tail(barred: str = "") -> str:
    """Two or more UTF-16 units of an address, which do not end like a sentence."""
    return f"(?:[^{_STOPPERS}{barred}]+[^{_STOPPERS}.,!?{{}}-]|{ch.ASTRAL})"


FIRM_ABBREVIATION = Rule(
    _ANY_CASE, f"{_ABBREVIATION}\\.(?P<ahead>..|{ch.ASTRAL})", needs=".", listed=words.FIRM
)

# The longest match wins, and of equals the earliest here.
RULES = (
    Rule("cCfF", r"[cC]\+\+|[cCfF]#", needs="+#"),
    Rule(
        "cCgGlLwW",
        "(?i)(?=cannot|gimme|gonna|gotta|lemme|wanna)...(?P<ahead>not|..)",
        needs=["nn", "mm", "tt"],
    ),
    Rule("'", "(?i)'t(?P<ahead>is|was)", needs=["'t"]),
    Rule("<", _TAG, _glued, needs=">", barren=_DECLARATION),
    Rule("–—―\x96\x97", ".", lambda _: "--"),
    Rule("&", "(?i)&(?:mdash|ndash|md);", lambda _: "--", needs=";"),
    Rule("&", "(?i)&(?:amp|[co]dq|ht|lr|q[clr]|tl|ur|#[0-9]+);", _ampersand, needs=";"),
    # Words, and what an apostrophe does to them.
    Rule(_WORD_STARTS, f"{_WORD}(?P<ahead>{_CLITIC})", _soft, needs=_APOSTROPHES),
    Rule(
        _ASCII + "\xad",
        f"[A-Za-z\xad]*[A-MO-Za-mo-z]\xad*(?P<ahead>{_NEGATION})",
        _soft,
        needs=_LOOSE,
    ),
    Rule(_WORD_STARTS, _WORD, _soft),
    Rule(_APOSTROPHES, f"{_APOSTROPHE}(?i:[2-9]0s|cause|em|till?|n{_APOSTROPHE}?)"),
    Rule("dDjJlLoOsSſ", f"(?i:[djl]|dunkin|ol|somethin){_APOSTROPHE}", needs=_APOSTROPHES),
    Rule(
        "cCeElLnNsSſ",
        r"(?i)c'mon|cont'd\.?|e'er|ev'ry|li'l|nat'l|nor'easter|s'mores",
        needs="'",
    ),
    Rule("ABCDEFGHJKLMNOPQRSTUVWXZn", f".{_TICK}[{_L}]{{2,}}", needs=_LOOSE),
    Rule(_LETTERS, f"[{_L}]+[aeiouyAEIOUY]{_TICK}[aeiouA-Z][{_L}]*", needs=_LOOSE),
    Rule("oO", f".{_TICK}[oO]", needs=_LOOSE),
    Rule("yY", f".{_APOSTROPHE}(?P<ahead>[{_L}])", needs=_APOSTROPHES),
    # Addresses.
    Rule("hH", f"(?i:https?)://{_tail('{}')}", needs=["//"]),
    Rule("wW", f"{_WWW}\\.[A-Za-z]{{2,4}}", needs=["w."], barren=_WWW),
    Rule("wW", f"{_WWW}\\.[A-Za-z]{{2,4}}/{_tail()}", needs=["w."], barren=_WWW),
    Rule(
        ANY,
        f"{_HOST}\\.(?i:com|net|org|edu)(?:/{_tail()})?",
        needs=[".c", ".n", ".o", ".e"],
        barren=_HOST,
    ),
    Rule(
        _ALNUMS + "<&",
        f"{_MAILBOX}@[^{_MAIL}.]+(?:\\.[^{_MAIL}.]+)*>?",
        needs="@",
        barren=_MAILBOX,
    ),
    Rule("@", "@[A-Za-z_][A-Za-z0-9_]*"),
    Rule("#", f"#{_WORD_LETTER}+"),
    Rule(
        _APOSTROPHES + "nN",
        f"(?:{_CLITIC}|{_NEGATION})(?P<ahead>[^A-Za-z])",
        _quotes,
        needs=_LOOSE,
    ),
    # Numbers.
    Rule(_DIGITS, f"{_D}{{1,2}}[-/]{_D}{{1,2}}[-/]{_D}{{2,4}}", needs="-/"),
    Rule(
        _DIGITS + "+-.,:\xad" + ch.POINT,
        f"[-+]?(?:{_D}*(?:[.,:\xad{ch.POINT}]{_D}+)+|{_D}+)",
        _soft,
        needs=_DIGITS,
    ),
    Rule(ch.SIGN + ch.RAISED + ch.LOWERED, f"{ch.SIGN}?(?:{ch.RAISED}+|{ch.LOWERED}+)"),
    Rule(
        _DIGITS,
        f"(?:{_D}{{1,4}}{_SEPARATOR})?{_D}{{1,4}}(?:\\\\?/|⁄){_D}{{1,4}}",
        _glued,
        needs="/⁄",
    ),
    # Fixed forms and single characters.
    Rule("-", "(?i)-[lr][crs]b-", needs=["b-"]),
    Rule("aApP", "(?i)anti-|pro-", needs=["i-", "o-"]),
    Rule("cC", f"(?i)c{_APOSTROPHE}est|cap{_APOSTROPHE}n|c\\.d\\.s", needs=["c.", "st", "ap"]),
    Rule("sSſ", "(?i)s&(?:amp;)?(?:ls|p-500)", _ampersand, needs="&"),
    Rule(_ALNUMS, f"{_PART}(?:\\\\?/{_PART}){{1,2}}", needs="/"),
    Rule(_UPPER + "$", r"[A-Z]*\$", needs="$"),
    Rule("".join(_SPELLED), ".", _SPELLED.__getitem__),
    # Periods that belong to a word, and those that do not.
    Rule(
        _ASCII,
        f".{_PERIOD_BEFORE_WORD}",
        needs=[f".{blank}" for blank in _BLANKS + "\x85"],
        listed=words.STARTERS,
    ),
    Rule(
        _ASCII,
        f".{_PERIOD_BEFORE_TAG}",
        needs="<",
        barren=f".\\.{_BLANK}+{_DECLARATION}(?![^\n\r])",
    ),
    Rule(
        "aAcCfFnNoOpP",
        f"(?P<word>[{_L}]{{2,4}})\\.(?P<ahead>(?:\r\n|{_BLANK})?{_D})",
        needs=_DIGITS,
        listed=words.BEFORE_NUMBER,
    ),
    Rule("pP", f"(?i)pt[ye]\\.(?P<ahead>[{_BLANKS}](?:ltd|lim))", needs=["pt"]),
    FIRM_ABBREVIATION,
    Rule(_ANY_CASE, f"(?P<word>[{_L}]{{2,6}})\\.", needs=".", listed=words.PLAIN),
    Rule(_ASCII, r"(?:[A-Za-z]\.)+", needs="."),
    Rule("cCeEjJkKKnNsSſuU", f"{_INITIALISM}(?:\\.|(?P<ahead>{_BLANK}))", needs=["-u"]),
    Rule(_APOSTROPHES, f"{_APOSTROPHE}[0-9]{{2}}(?P<ahead>{_BLANK})", needs=_FIGURES),
    Rule(
        _WORD_STARTS + _DIGITS,
        f"{_FILE}\\.(?i:{'|'.join(words.EXTENSIONS)})(?P<ahead>\r\n|{_BLANK}|[.,!?])",
        needs=sorted({f".{extension[0]}" for extension in words.EXTENSIONS}),
        barren=_FILE,
    ),
    Rule(_WORD_STARTS, _WORD + _KEPT_PERIOD, _soft, needs=_PERIOD_AND_PAUSE),
    Rule(_ALNUMS, _HYPHENATED + _KEPT_PERIOD, _soft, needs=_PERIOD_AND_PAUSE, barren=_HEAD),
    Rule(_LETTERS + _DIGITS, _JOINED + _KEPT_PERIOD, needs=_PERIOD_AND_PAUSE),
    Rule(_UPPER, _CAPITALS + _KEPT_PERIOD, _ampersand, needs=_PERIOD_AND_PAUSE),
    # Telephone numbers.
    Rule("(", f"\\([0-9]{{2,3}}\\){_GAP}?{_LINE}", _round, needs=_FIGURES),
    Rule(_FIGURES + "+", f"\\+{{0,2}}[0-9]{{2,4}}{_SEPARATOR}{_LINE}", _round),
    Rule(_FIGURES + "+", f"\\+{{0,2}}(?:[0-9]{{2,4}}{_SEPARATOR}){{2}}{_LINE}", _round),
    Rule(
        _FIGURES + "+",
        r"(?:\+{0,2}[0-9]{2,4}\.)?[0-9]{2,4}\.[0-9]{3,4}\.[0-9]{3,5}",
        needs=".",
    ),
    # Punctuation.
    Rule("&", "&[lL][tT];", lambda _: "<", needs=";"),
    Rule("&", "&[gG][tT];", lambda _: ">", needs=";"),
    Rule("<>:;=", r"[<>]?[:;=][-*'o]?[()\[\]{\\@|dDpPO](?P<ahead>[^A-Za-z0-9])", _round),
    Rule(_EYES, f"[{_EYES}]_[{_EYES}]", needs="_"),
    Rule(
        "(",
        f"\\((?:[{_EYES}][_.]?[{_EYES}]|[=^~<>'x]-[=^~<>'x`])\\)",
        _round,
        needs=_EYES,
    ),
    Rule("^=~<>x", r".\.\[\^x=~<>\]", needs="["),
    Rule("-", "-+", lambda run: "--" if 3 <= len(run) <= 4 else run),
    Rule(".…\x85", f"\\.{{3,5}}|\\.(?:{_GAP}\\.){{2,4}}|[…\x85]", lambda _: "..."),
    Rule("@#_*?!\\<>", r"@+|#+|_+|\*+|[?!]+|(?:\\\*){1,3}|<<|>>"),
    # Compounds.
    Rule(_ALNUMS, _HYPHENATED, _soft, needs="-", barren=_HEAD),
    Rule(_LETTERS + _DIGITS, _JOINED),
    Rule(_UPPER, _CAPITALS, _ampersand, needs="&+"),
    # What is left.
    Rule("'", "'(?P<ahead>[A-Za-z][^ \t\n\r\xa0])", lambda _: "`"),
    Rule('"&', '(?:"|&quot;)(?P<ahead>[A-Za-z0-9$])', lambda _: "``", needs='";'),
    Rule(_APOSTROPHES + "nN", f"{_CLITIC}|{_NEGATION}", _quotes, needs=_LOOSE),
    Rule("'\"&" + _CURLY, f"''?|\"|&(?i:apos|quot);|[{_CURLY}]{{1,2}}", _quotes),
    Rule(_SYMBOLS, "."),
    Rule(_BLANKS + "&", f"[{_BLANKS}]+|&(?i:nbsp);", lambda _: ""),
)


def _with_period(token: str) -> str:
    return f"{token}."


# What a whole file needs besides. A period that ends both an abbreviation and a sentence belongs
# to the abbreviation, and is then read again. A caption's filter would drop that second period.
FILE_RULES = (
    Rule(_LINE_ENDS, "\r\n|.", lambda _: "\n"),
    Rule(_ANY_CASE, _ACRONYM + _PERIOD_BEFORE_WORD, _with_period, listed=words.STARTERS),
    Rule(_ANY_CASE, _ACRONYM + _PERIOD_BEFORE_TAG, _with_period),
    Rule(_ANY_CASE, f"{_ABBREVIATION}(?P<ahead>\\.)(?=.?\\Z)", _with_period, listed=words.FIRM),
)
# After `FIRM_ABBREVIATION` these begin a new sentence. So does a capital, which the shape hides.
NEW_SENTENCE = f"{_BLANK}(?:{_BLANK}|{_TAG}|(?P<initial>.))"
