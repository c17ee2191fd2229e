"""Corpora whose scores would mean nothing, and odd ones that are honest."""

from collections.abc import Callable
from typing import NamedTuple

import capscore
from capscore.metrics import Cider

THINGS = ["goat", "heron", "tram", "kite", "potter", "ferry", "fox", "baker"]
PLACES = ["wall", "river", "square", "beach", "bridge"]
CHINESE = ["山羊", "苍鹭", "电车", "风筝", "陶工", "渡船", "狐狸", "面包师"]
KANNADA = ["ಮೇಕೆ", "ಕೊಕ್ಕರೆ", "ಹುಲಿ", "ಗಾಳಿಪಟ", "ಕುಂಬಾರ", "ದೋಣಿ", "ನರಿ", "ಹಸು"]
GERMAN = ["Ziege", "Taube", "Straßenbahn", "Wolke", "Töpferin", "Fähre", "Füchsin", "Bäckerin"]
SPANISH = ["perro", "caballo", "hombre", "niño", "pájaro", "gato", "tren", "barco"]
BRANDS = ["Zorvex", "Quillo", "Nemtra", "Obrix", "Falkor", "Vintar", "Ludmo", "Kestra"]
ITEMS = len(THINGS) * len(PLACES)


def clean(n):
    """The candidate and the references of item `n`."""
    thing, place = THINGS[n % 8], PLACES[n % 5]
    return f"a {thing} near the {place}", [
        f"A {thing} waits by the {place}.",
        f"There is one {thing} at a {place}.",
    ]


def in_words(words, candidate, *references):
    def item(n):
        spelled = [text.format(words[n % 8], words[n // 8]) for text in (candidate, *references)]
        return spelled[0], spelled[1:]

    return item


def candidates(change):
    return lambda n: (change(clean(n)[0]), clean(n)[1])


def references(change):
    return lambda n: (clean(n)[0], change(clean(n)[1]))


def both(change):
    return lambda n: (change(clean(n)[0]), list(map(change, clean(n)[1])))


def table_of(make):
    table = capscore.DocumentFrequencies.from_references([make(n)[1] for n in range(ITEMS)])
    return [Cider(df=table)]


def token_ids(step):
    def item(n):
        text = " ".join(str((n + place * step) % 41) for place in range(7))
        return text[2:], [text]

    return item


class Corpus(NamedTuple):
    """`cause` matches the message of its stop, and `allow` lifts it."""

    name: str
    item: Callable
    allow: str = ""
    cause: str = ""
    metrics: Callable = lambda: "bleu,rouge-l,cider"

    def rows(self):
        items = map(self.item, range(ITEMS))
        return [{"id": f"i{n}", "candidate": c, "references": r} for n, (c, r) in enumerate(items)]


unsegmented = in_words(CHINESE, "一只{}站在{}旁边", "有一只{}在{}的旁边等着", "{}和{}都在河边上")
german = in_words(
    GERMAN,
    "Eine {} neben einer {}",
    "Eine kleine {} wartet neben einer {}.",
    "Die {} steht hinter einer {}.",
)

FAULTS = [
    Corpus("unsegmented", unsegmented, "script", "without spaces.*'i0'.*--tokenizer char"),
    Corpus(
        "short clauses",
        in_words(CHINESE, "{}很大，{}很小，都在", "{}不大，{}不小，在这里"),
        "script",
        "without spaces",
    ),
    Corpus(
        "Spanish",
        in_words(SPANISH, "un {} mira a un {}", "Un {} camina junto a un {} en la playa."),
        "language",
        "not look like English",
        lambda: "meteor,bleu",
    ),
    Corpus(
        "deleted letters",
        in_words(KANNADA, "{} ಮತ್ತು {}", "{} ಕಾಡು {}", "ಒಂದು {} ಹಾಲು {}"),
        "script",
        "deletes letters.*--tokenizer intl",
    ),
    Corpus("German", german, "language", "not look like English.*METEOR", lambda: "meteor,bleu"),
    Corpus("special tokens", candidates("<s> {} </s>".format), "markers", "marker <s>.*'i0'"),
    Corpus("bare end tokens", candidates("sos {} eos".format), "markers", "marker eos"),
    *(
        Corpus(form, candidates(form.format), "markers", "most candidates hold the marker")
        for form in ("{}<｜end▁of▁sentence｜>", "[START] {} [END]", "{} < eos >", "{}&lt;/s&gt;")
    ),
    Corpus(
        "padding beside other markers",
        lambda n: (f"{clean(n)[0]} <end> <pad>", [f"{text} <end>" for text in clean(n)[1]]),
        "markers",
        "marker <pad>",
    ),
    Corpus("reasoning", candidates("<think>hm</think> {}".format), "markers", "marker <think>"),
    Corpus("subwords", candidates(lambda c: c.replace("near", "ne@@ ar")), "markers", "'ne@@'"),
    Corpus("pieces", candidates(lambda c: c.replace(" ", " ▁")), "markers", "subwords such as"),
    Corpus(
        "marked references",
        references(lambda own: [f"<start> {text} <end>" for text in own]),
        "markers",
        "most references hold the marker <start>",
    ),
    *(
        Corpus(
            f"joined by {mark}",
            references(lambda own, mark=mark: [mark.join([*own, "It is outside."])]),
            "references",
            f"several were joined.*--reference-separator '.?{mark.strip()[0]}".replace("|", r"\|"),
        )
        for mark in (" | ", "&&", " / ", "###", "｜")
    ),
    Corpus("missing values", references(lambda _: ["nan"]), "references", "a missing value"),
    Corpus("tokens", references(lambda own: own[0].split()), "references", "single words"),
    Corpus("empty references", references(lambda _: [""]), "references", "only empty references"),
    Corpus("a column's name", references(lambda _: ["answer"]), "references", "column's name"),
    Corpus(
        "a table of ids",
        clean,
        "table",
        "0% of the references' words",
        lambda: table_of(token_ids(1)),
    ),
    Corpus("other ids", token_ids(2), "table", "pairs of words", lambda: table_of(token_ids(1))),
]

HONEST = [
    Corpus(
        "segmented", in_words(CHINESE, "一只 {} 站在 {} 旁边", "有 一只 {} 在 高尔夫球场 等着 {}")
    ),
    Corpus(
        "a quoted sign", both("{} that says 请勿在此处停放车辆".format), metrics=lambda: "meteor"
    ),
    Corpus("a system in another script", lambda n: (unsegmented(n)[0], clean(n)[1])),
    Corpus("a system in German", lambda n: (german(n)[0], clean(n)[1]), metrics=lambda: "meteor"),
    Corpus("German without English metrics", german),
    Corpus("accents under rouge-score", both("{} café".format), metrics=lambda: "rouge-l-google"),
    Corpus("end tokens on both sides", both("<start> {} <end>".format)),
    Corpus("HTML on both sides", both("<td> <b> {} </b> </td>".format)),
    Corpus(
        "a tag that only the system writes",
        lambda n: (f"<tr> <td> {clean(n)[0]}", [f"<td> {clean(n)[1][0]}"]),
    ),
    Corpus("unknown words", candidates("{} <unk>".format)),
    Corpus("a language's name", candidates("{} with a book on C # and F ##".format)),
    Corpus("bars on both sides", lambda n: (f"{clean(n)[0]} | 3", [f"{clean(n)[1][0]} | 4"])),
    Corpus("panels", references(lambda own: [f"(a) {own[0]}; (b) 3 cells / field; (c) {own[1]}"])),
    Corpus("answers", lambda n: ("on it", ["on", "on", "on", "on", THINGS[n % 8], "top"])),
    Corpus("tags", lambda n: (THINGS[n % 8], [THINGS[n % 8], PLACES[n % 5], "outdoors", "sky"])),
    Corpus("prepositions", lambda n: ("on", ["on", "above", "atop"])),
    Corpus("tables", references(lambda own: [f"what | where\n{own[0]} | {own[1]}"])),
    Corpus("formulas", references(lambda own: [f"{own[0]} P(a|b) is |x|"])),
    Corpus("dates", lambda n: (f"{n}/5/2020", [f"{n} / 5 / 2020"])),
    Corpus("a camera", candidates("{} with a canon eos".format)),
    Corpus("loan words", in_words(["コンピューター", "スマートフォン"] * 4, "{}", "{}")),
    Corpus(
        "product titles",
        in_words(BRANDS, "{} shoes", "{} Ultramax {} Bluetone running shoes"),
        metrics=lambda: "meteor",
    ),
    Corpus("one set of references", references(lambda _: ["nothing has changed"])),
    Corpus(
        "a table of another domain",
        both("{} in a quiet museum".format),
        metrics=lambda: table_of(clean),
    ),
]
