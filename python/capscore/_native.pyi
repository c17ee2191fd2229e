from collections.abc import Callable, Hashable, Iterable, Sequence
from os import PathLike
from typing import Any, ClassVar, Literal, TypeAlias, final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self

from capscore.tokenizers import Tokenizer

__version__: str

def available_threads() -> int: ...
def all_are(values: Iterable[object], kind: type) -> bool:
    """Whether each of the values is of exactly this type."""

@final
class Needles:
    """Strings to look for in a `Text`, none of which has a space."""

    def __new__(cls, *needles: str) -> Self: ...

@final
class Text:
    """Raw captions, grouped into items. Its length is the number of items."""

    def __new__(cls, references: Sequence[Sequence[str]]) -> Self: ...
    @staticmethod
    def of_candidates(captions: Sequence[str]) -> Text:
        """One caption for each item."""
    @staticmethod
    def concatenate(parts: Sequence[Text]) -> Text: ...
    def __getnewargs__(self) -> tuple[list[list[str]]]: ...
    def __len__(self) -> int: ...
    @property
    def caption_count(self) -> int: ...
    @property
    def byte_count(self) -> int: ...
    def is_ascii(self) -> bool: ...
    def joined(self) -> str:
        """All the captions, each followed by a space."""
    def captions(self, item: int) -> list[str]: ...
    def tolist(self) -> list[list[str]]: ...
    def select(self, items: Sequence[int]) -> Text: ...
    def holding(self, needles: Needles) -> list[int]:
        """The items that hold any of these strings."""
    def beyond_ascii(self) -> list[int]:
        """The items that hold a character outside ASCII."""
    def of_single_words(self) -> list[int]:
        """The items in which no caption is more than one word."""
    def sample(
        self, size: int, times: Sequence[int] | None = None
    ) -> tuple[Text, list[int], list[int], bool]:
        """The distinct items of lowest hash, their first positions, how often each stands, and
        whether they are all. `times` says how often each item of this text counts."""

@final
class Corpus:
    """Tokenized captions, grouped into items. Its length is the number of items."""

    @staticmethod
    def of_references(
        items: Sequence[Sequence[str]], tokenizer: Tokenizer, threads: int
    ) -> Corpus: ...
    @staticmethod
    def of_candidates(
        captions: Sequence[str], references: Corpus | None, tokenizer: Tokenizer, threads: int
    ) -> Corpus:
        """One caption for each item, with a vocabulary that extends that of `references`."""
    @staticmethod
    def of_text(
        text: Text, references: Corpus | None, tokenizer: Tokenizer, threads: int
    ) -> Corpus: ...
    def copies(self, references: Corpus, items: Sequence[int] | None) -> list[int]:
        """The candidates that have the very tokens of one of their references."""
    def select(self, items: Sequence[int], references: Corpus | None) -> Corpus:
        """Some of the items, with a vocabulary that extends that of `references`."""
    def __len__(self) -> int: ...
    @property
    def sentence_count(self) -> int: ...
    @property
    def token_count(self) -> int: ...
    def sizes(self) -> list[int]:
        """The number of sentences of each item."""
    def lengths(self) -> list[int]:
        """The number of tokens of each sentence."""
    def empty_items(self) -> list[int]:
        """The item of each sentence that has no tokens."""
    def texts(self, item: int | None = None) -> list[str]:
        """The sentences of one item or of all, as tokens joined by spaces."""
    def tokens(self, item: int | None = None) -> list[list[str]]: ...
    def vocabulary(self) -> list[str]:
        """The words by id, those of the references included. The first is empty."""
    def count(self, token: str) -> int: ...

@final
class Rows:
    """A table of floats with one row for each candidate."""

    def __new__(cls, width: int, values: Sequence[float] | bytes) -> Self: ...
    @staticmethod
    def concatenate(width: int, parts: Sequence[Rows]) -> Rows: ...
    def select(self, rows: Sequence[int]) -> Rows: ...
    def __getnewargs__(self) -> tuple[int, bytes]: ...
    def __len__(self) -> int: ...
    @property
    def width(self) -> int: ...
    def tolist(self) -> list[list[float]]: ...
    def column(self, column: int) -> list[float]: ...
    def array(self, column: int) -> NDArray[np.float64]: ...

@final
class Totals:
    """Exact column sums, which do not depend on the order of the rows."""

    def __new__(cls, width: int) -> Self: ...
    def add(self, rows: Rows) -> None: ...
    def state(self) -> object:
        """The sums as plain numbers, for `merge` in any process."""
    def merge(self, state: object) -> None: ...
    def sums(self) -> list[float]: ...

@final
class Formula:
    """A metric's last step: from statistics to scores."""

    @staticmethod
    def mean(width: int) -> Formula: ...
    @staticmethod
    def defined_mean(scores: int) -> Formula:
        """For rows of that many scores, 0 if undefined, and then whether each is defined."""
    @property
    def width(self) -> int: ...
    @property
    def is_mean(self) -> bool:
        """Whether the corpus scores are means of the items' scores."""
    def average(self, corpora: int) -> Formula:
        """The mean of this formula's scores on that many corpora, whose rows stand side by side."""
    def corpus(self, totals: Totals) -> list[float]: ...
    def items(self, rows: Rows, threads: int) -> Rows: ...

@final
class Bleu:
    def __new__(
        cls,
        orders: int,
        weights: Sequence[float] | None,
        reference_length: str,
        smoothing: str,
        smoothing_value: float,
        missing_orders: str,
    ) -> Self: ...
    def formula(self) -> Formula: ...
    def statistics(
        self, references: Corpus, candidates: Corpus, items: Sequence[int] | None, threads: int
    ) -> Rows: ...
    def sums_of_token_lists(
        self,
        references: Sequence[Sequence[Sequence[Hashable]]],
        candidates: Sequence[Sequence[Hashable]],
        threads: int,
    ) -> tuple[list[int], bool]: ...
    def explain(
        self, references: Corpus, candidate: Corpus, item: int
    ) -> list[tuple[str, int, int]]: ...

@final
class RougeN:
    def __new__(cls, order: int, beta: float, references: str) -> Self: ...
    def statistics(
        self, references: Corpus, candidates: Corpus, items: Sequence[int] | None, threads: int
    ) -> Rows: ...
    def explain(
        self, references: Corpus, candidate: Corpus, item: int
    ) -> list[tuple[int, int]]: ...

@final
class RougeL:
    def __new__(cls, beta: float, references: str, units: str) -> Self: ...
    def statistics(
        self, references: Corpus, candidates: Corpus, items: Sequence[int] | None, threads: int
    ) -> Rows: ...
    def explain(
        self, references: Corpus, candidate: Corpus, item: int
    ) -> list[list[tuple[int, int]]]: ...

@final
class CiderReferences:
    def __new__(
        cls,
        references: Corpus,
        table: Frequencies | None,
        weights: Sequence[float],
        clip: bool,
        sigma: float | None,
        scale: float,
        threads: int,
    ) -> Self: ...
    def statistics(self, candidates: Corpus, items: Sequence[int] | None, threads: int) -> Rows: ...
    def explain(
        self, candidate: Corpus, item: int
    ) -> tuple[list[tuple[str, float, float]], list[float]]: ...

@final
class Frequencies:
    """A table of document frequencies. `keep` says whether n-grams of one item stay in it."""

    MAGIC: ClassVar[bytes]
    def __new__(cls, stored: bytes) -> Self: ...
    def __getnewargs__(self) -> tuple[bytes]: ...
    @staticmethod
    def count(references: Corpus, orders: int, keep: bool, threads: int) -> Frequencies: ...
    @staticmethod
    def of_entries(
        entries: Iterable[tuple[tuple[str, ...], float]], documents: int, orders: int, threads: int
    ) -> tuple[Frequencies, int]:
        """The table, and the highest frequency in it."""
    @staticmethod
    def merge(given: Sequence[Frequencies], keep: bool, threads: int) -> Frequencies: ...
    def divide(self, parts: int, threads: int) -> list[Frequencies]:
        """Tables that share out the n-grams, in a way that depends on their spelling alone."""
    @staticmethod
    def join(parts: Sequence[Frequencies], threads: int) -> Frequencies:
        """Undoes `divide`, without the n-grams of one item."""
    @staticmethod
    def open(path: str | PathLike[str]) -> tuple[Frequencies, str]:
        """The table, and its tokenizer's name."""
    def save(self, path: str | PathLike[str], tokenizer: str) -> None: ...
    def to_dict(self) -> dict[tuple[str, ...], float]: ...
    def __sizeof__(self) -> int: ...
    def fingerprint(self) -> int: ...
    @property
    def documents(self) -> int: ...
    @property
    def orders(self) -> int: ...

@final
class FrequencyCounter:
    """Counts a table on references that come in parts."""

    def __new__(cls) -> Self: ...
    def add(self, corpus: Corpus) -> bytes:
        """A text for the caller to keep."""
    def finish(
        self, texts: Callable[[int], Iterable[bytes]], orders: int, keep: bool, threads: int
    ) -> Frequencies:
        """`texts` gives all the texts. It is called several times, with the number of times."""

def coverage(table: Frequencies, corpus: Corpus) -> tuple[int, int, int]:
    """How many of the corpus's words and pairs of words the table has, and its highest count."""

def pack(corpora: Sequence[Corpus]) -> bytes:
    """References, or references and their candidates, as bytes."""

def unpack(bytes: bytes) -> list[Corpus]: ...

@final
class TokenRules:
    """Which of a row's ids make its caption."""

    def __new__(cls, end: int | None, count_end: bool, skipped: Sequence[int]) -> Self: ...
    def __getnewargs__(self) -> tuple[int | None, bool, list[int]]: ...
    def references(
        self, ids: NDArray[np.int64], lengths: Sequence[int], sizes: Sequence[int]
    ) -> Corpus:
        """`ids` holds rows of `lengths` end to end, and each item has `sizes` of the rows."""

@final
class TokenEncoder:
    def __new__(cls, rules: TokenRules, references: Corpus) -> Self: ...
    def samples(self, ids: NDArray[np.int64], rows: int) -> Corpus:
        """`ids` holds rows of one length, end to end."""

@final
class Lexicon:
    FORMAT_VERSION: ClassVar[int]
    @staticmethod
    def open(path: str | PathLike[str]) -> Lexicon: ...
    @staticmethod
    def compile(
        word_lists: Sequence[str], paraphrases: bytes, advance: Callable[[int], object]
    ) -> Lexicon: ...
    def save(self, path: str | PathLike[str]) -> None: ...
    def synsets(self, word: str) -> list[int]: ...
    def own_synsets(self, word: str) -> list[int]: ...
    def bases(self, word: str) -> list[str]: ...
    def is_function_word(self, word: str) -> bool: ...
    def __contains__(self, word: str, /) -> bool: ...

@final
class WordNet:
    def __new__(cls, files: Sequence[Sequence[str]]) -> WordNet: ...
    def synsets(self, word: str) -> list[int]: ...
    def own_synsets(self, word: str) -> list[int]: ...

_Description: TypeAlias = tuple[str, str, Sequence[int]]

@final
class MeteorReferences:
    def __new__(cls, lexicon: Lexicon, references: Corpus) -> MeteorReferences: ...
    @staticmethod
    def formula() -> Formula: ...
    def statistics(self, candidates: Corpus, items: Sequence[int] | None, threads: int) -> Rows: ...
    def explain(self, candidate: Corpus, item: int) -> dict[str, Any]: ...

@final
class StagedMeteor:
    UNPROVEN: ClassVar[int]
    def __new__(
        cls, version: Literal["2005", "nltk"], alpha: float, beta: float, gamma: float
    ) -> StagedMeteor: ...
    def formula(self) -> Formula: ...
    def prepare(
        self,
        references: Corpus,
        describe_reference_word: Callable[[str], _Description],
        describe_candidate_word: Callable[[str], _Description],
    ) -> StagedMeteorReferences: ...
    def scores(
        self, candidate: Sequence[_Description], references: Sequence[Sequence[_Description]]
    ) -> list[float]: ...

@final
class StagedMeteorReferences:
    def statistics(self, candidates: Corpus, items: Sequence[int] | None, threads: int) -> Rows: ...
    def explain(self, candidate: Corpus, item: int) -> dict[str, Any]: ...

def snowball_stem(word: str) -> str: ...

@final
class Grammar:
    VERSION: ClassVar[int]
    MAX_TOKENS: ClassVar[int]
    @staticmethod
    def compile(ser_gz: bytes) -> bytes: ...
    def __new__(cls, compiled: bytes) -> Grammar: ...
    def parse(
        self, sentences: Sequence[Sequence[str]], threads: int, plain: bool = False
    ) -> list[str]: ...

@final
class ParserNetwork:
    LONGEST_SENTENCE: ClassVar[int]
    def __new__(
        cls, arrays: dict[str, NDArray[np.float32]], features: int, root_label: int
    ) -> ParserNetwork: ...
    def parse(
        self, features: NDArray[np.uint32], lengths: list[int], threads: int
    ) -> NDArray[np.uint32]: ...

@final
class SceneGraphs:
    CATEGORIES: ClassVar[list[str]]
    def __new__(
        cls, tuples: Sequence[Sequence[Sequence[str]]], lexicon: Lexicon, threads: int
    ) -> SceneGraphs: ...
    @staticmethod
    def formula() -> Formula: ...
    def statistics(
        self, candidates: SceneGraphs, items: Sequence[int] | None, threads: int
    ) -> Rows: ...
    def compare(
        self, index: int, other: SceneGraphs, other_index: int
    ) -> list[tuple[list[list[str]], bool]]: ...

def correlate(
    statistic: str,
    scores: Rows,
    ratings: Sequence[float],
    resamples: int,
    seed: int,
    threads: int,
    units: Sequence[int],
) -> tuple[list[float], Rows]:
    """Each column's statistic as observed, and in each resample of the observations' units."""

# For each box, the number of its partner on the other side and their overlap, or else -1 and 0.
_Matches: TypeAlias = tuple[NDArray[np.int64], NDArray[np.float64]]

@final
class Boxes:
    """The boxes of some items, numbered through all of them."""

    def __new__(cls, corners: NDArray[np.float64], dimensions: int, counts: Sequence[int]) -> Self:
        """`corners` has each box's low corner and then its high one, end to end."""
    def closest(self, predictions: Boxes, overlap: str, threads: int) -> _Matches:
        """For each of these, the prediction of its item that overlaps it most."""
    def match_objects(self, predictions: Boxes, protocol: str, threads: int) -> _Matches:
        """For each of these objects, its prediction under a protocol for 3D scenes."""

@final
class Regions:
    """The regions that each image's references are merged into."""

    OVERLAPS: ClassVar[list[float]]
    def __new__(cls, references: Boxes, protocol: str, threads: int) -> Self: ...
    def gather(self, regions: Sequence[int], values: list[str]) -> list[list[str]]:
        """Of a value for each reference, those of each of these regions."""
    def take(self, predictions: Boxes, scores: NDArray[np.float64], threads: int) -> _Matches:
        """For each prediction, the region that it takes."""
    def rank(
        self,
        images: NDArray[np.uint32],
        scores: NDArray[np.float64],
        overlaps: NDArray[np.float64],
        meteors: NDArray[np.float64],
    ) -> Ranking:
        """Each array has a value for each prediction. Equal scores keep their order."""

@final
class Ranking:
    """A `Weighable` of images. It gives mAP, detection, and then each at every IoU threshold."""

    def counted(self) -> list[bool]: ...
    def select(self, images: Sequence[int]) -> Ranking: ...
    def only(self, kept: Sequence[bool]) -> Ranking: ...
    def beside(self, other: Ranking) -> Ranking: ...
    def scores(self, weights: NDArray[np.uint32] | None, threads: int) -> Rows: ...
    def item_scores(self, threads: int) -> Rows: ...

def summed(formula: Formula) -> Formula:
    """For rows that hold a number of items, and then the sums of their rows."""

RESAMPLING_TIE: float

def bootstrap(
    series: Sequence[tuple[Formula, Rows]],
    resamples: int,
    seed: int,
    threads: int,
    units: Sequence[int] | None = None,
) -> Rows:
    """A row for each resample of the items or their units, with each formula's outputs in turn."""

def permutation_test(
    baseline: Sequence[tuple[Formula, Rows]],
    system: Sequence[Rows],
    resamples: int,
    seed: int,
    threads: int,
    units: Sequence[int] | None = None,
) -> list[float]:
    """The two-sided p-value of each output of each formula."""

@final
class Column(Sequence[Any]):
    """Whole numbers, strings or lists of strings, without a Python object for each."""

    def __new__(
        cls, values: bytes, data: bytes | None, lists: bytes | None, gap: int
    ) -> Column: ...
    @staticmethod
    def of(values: list[Any]) -> Column | None: ...
    @staticmethod
    def of_table(
        lines: Sequence[str], separator: str, width: int, header: Sequence[str]
    ) -> list[Column] | None: ...
    @staticmethod
    def concat(parts: Sequence[Column]) -> Column | None: ...
    def __len__(self) -> int: ...
    def __getitem__(self, key: int | slice, /) -> Any: ...
    def __eq__(self, other: object, /) -> bool: ...
    @property
    def kind(self) -> str: ...
    @property
    def text_bytes(self) -> int: ...
    @property
    def extremes(self) -> tuple[int, int]: ...
    @property
    def holds_tidy_ids(self) -> bool: ...
    def any_starts(self, marks: str) -> bool: ...
    def take(self, rows: Sequence[int], counts: Sequence[int] | None = None) -> Column: ...
    def flat(self) -> Column: ...
    def filled(self, one: bool) -> Column: ...
    def hashes(self) -> Column: ...

@final
class Index:
    def __new__(cls, ids: Column) -> Index: ...
    def __len__(self) -> int: ...
    def find(self, ids: Column | None = None) -> Column: ...
    def groups(self) -> tuple[Column, Column, Column]: ...

@final
class JsonRecords:
    @staticmethod
    def scan(text: str, lines: bool) -> JsonRecords | None: ...
    def listed(self, field: str) -> JsonRecords | None:
        """The records that a field of the first record lists."""
    @property
    def fields(self) -> list[str]: ...
    def places(self, first: int) -> Column: ...
    def column(self, field: str) -> Column | None: ...
    def spelled(self, field: str, few: int | None = None) -> str: ...
