"""The published copies of pycocoevalcap that the stand-ins were run beside, file by file."""

from typing import NamedTuple

# From a file's name, less `.py`, to its stand-in in `capscore.compat`. A folder ends in a slash.
StandIns = dict[str, str]


def _mirror(package: str, modules: str) -> StandIns:
    return {one.rpartition(".")[2]: f"{package}.{one.rstrip('/')}" for one in modules.split()}


COCO = _mirror(
    "pycocoevalcap",
    "bleu/ bleu.bleu bleu.bleu_scorer cider/ cider.cider cider.cider_scorer meteor/ meteor.meteor "
    "rouge/ rouge.rouge spice/ spice.spice spice.get_stanford_models tokenizer/ "
    "tokenizer.ptbtokenizer wmd/ wmd.wmd eval eval_spice",
) | {"refEvaluation": "refer"}
CIDER = _mirror(
    "pyciderevalcap",
    "cider/ cider.cider cider.cider_scorer ciderD/ ciderD.ciderD ciderD.ciderD_scorer tokenizer/ "
    "tokenizer.ptbtokenizer",
)
MESHED_MEMORY = dict.fromkeys(["bleu", "cider", "meteor", "rouge", "tokenizer"], "meshed_memory")
NLG_EVAL = COCO | dict.fromkeys(["bleu/", "bleu", "meteor/", "meteor"], "nlgeval")

# The evaluator of ruotianluo/coco-caption also computes WMD, with gensim. Ours does not.
EVALUATOR_WITH_WMD = "3dda5982ec9f96ee"


class Upstream(NamedTuple):
    """`ids` maps each file's name to its `blob_id`."""

    stand_ins: StandIns
    ids: dict[str, str]


UPSTREAMS = (
    # pycocoevalcap 1.2, from PyPI.
    Upstream(
        COCO,
        {
            "bleu": "7e7d744e0f8404ed",
            "bleu_scorer": "d240336b8f7b49f5",
            "cider": "18f6cc48cb28d235",
            "cider_scorer": "94d66893f9d1a6aa",
            "eval": "c5129708462aaaea",
            "meteor": "61916f4c53c21067",
            "rouge": "842f397c22e415e2",
            "spice": "d44e220f4727f4f3",
            "ptbtokenizer": "6b7f370733a38824",
        },
    ),
    # tylin/coco-caption at 3a9afb2682.
    Upstream(
        COCO,
        {
            "bleu": "b0da5dd4e741f1b4",
            "bleu_scorer": "3685e058398ac221",
            "cider": "d0b99ee768e156f2",
            "cider_scorer": "a73405e594b29adf",
            "eval": "3779ce1234ebb7c6",
            "meteor": "9ca375d6ba8d6e7b",
            "rouge": "3a10f5a50371328d",
            "spice": "e873471d6a30daad",
            "ptbtokenizer": "aa790ba50900f200",
        },
    ),
    # ruotianluo/coco-caption at ea20010419.
    Upstream(
        COCO,
        {
            "bleu": "3c27b1aefb0bcf23",
            "bleu_scorer": "aef9b12ae1f26f41",
            "cider": "9c9c184606951c1d",
            "cider_scorer": "9ebeea2154102e2a",
            "eval": EVALUATOR_WITH_WMD,
            "eval_spice": "bcf90ef4bd94f219",
            "meteor": "951babe3f5be8d04",
            "rouge": "a81f215efc3532d6",
            "spice": "75c67c793330ce33",
            "ptbtokenizer": "3844791a76e01d38",
        },
    ),
    # ruotianluo/cider at dbb3960165.
    Upstream(
        CIDER,
        {
            "cider": "5b65978370cb82dd",
            "cider_scorer": "d7f9505916f22106",
            "ciderD": "280f9890312a76b5",
            "ciderD_scorer": "e88daf4870c36edc",
            "ptbtokenizer": "46f180b65d3757fc",
        },
    ),
    # aimagelab/meshed-memory-transformer at 239100befa.
    Upstream(
        MESHED_MEMORY,
        {
            "bleu": "6d3139d5df1ff70a",
            "bleu_scorer": "8047f4669f4435f2",
            "cider": "57ae3091c73c9986",
            "cider_scorer": "37243ef918620433",
            "meteor": "e41fb18696f5120a",
            "rouge": "06529f36d09a291d",
            "tokenizer": "73fb49cb3fef0f9c",
        },
    ),
    # cuhksz-nlp/R2Gen at 5a2e63f6d8. Its evaluator has no SPICE, so ours is not its equal.
    Upstream(
        COCO,
        {
            "bleu": "60e723e510016c73",
            "bleu_scorer": "d5646aae12c24c6b",
            "cider": "7aadb9a7881fbb5e",
            "cider_scorer": "94752e8198476106",
            "meteor": "114b42a811f01f0f",
            "rouge": "3a10f5a50371328d",
            "ptbtokenizer": "b7d06e154daa3230",
        },
    ),
    # lichengunc/refer at e3bbaa30d2.
    Upstream(
        COCO,
        {
            "bleu": "b0da5dd4e741f1b4",
            "bleu_scorer": "3685e058398ac221",
            "cider": "d0b99ee768e156f2",
            "cider_scorer": "a73405e594b29adf",
            "meteor": "64729489f4458e9c",
            "refEvaluation": "bfa11ede76d03efb",
            "rouge": "3a10f5a50371328d",
            "ptbtokenizer": "346ebe784fa63b24",
        },
    ),
    # Maluuba/nlg-eval at 2ab4528fad.
    Upstream(
        NLG_EVAL,
        {
            "bleu": "36ac3d5ee18990e3",
            "bleu_scorer": "c09d3c41bbc9ef51",
            "cider": "1bc188dbaff810b1",
            "cider_scorer": "438dfa8a7133250c",
            "meteor": "fda124a506b540f4",
            "rouge": "3a10f5a50371328d",
            "spice": "918f85fdb0a12426",
        },
    ),
)
