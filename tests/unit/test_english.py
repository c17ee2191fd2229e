import gzip

import pytest

from capscore.engine.doubts.language import is_foreign
from capscore.metrics._english import in_lexicon
from capscore.readers import load_items
from shared_data import RECORDED_SETS, recorded, shared


def stops(captions):
    return is_foreign(captions, in_lexicon)


@pytest.mark.parametrize(
    "text",
    [
        "Zwei kleine Kinder spielen auf einer grünen Wiese neben einem alten Baum",
        "两个孩子在草地上放风筝",
        "Двое детей запускают воздушного змея на зелёном лугу возле реки",
        "एक कुत्ता घास पर दौड़ रहा है|दो बच्चे पतंग उड़ा रहे हैं",
        "Un homme avec un chapeau regarde quelque chose.|Une femme est assise sur un banc.|"
        "Deux chiens courent sur la plage.|On voit une table avec des fruits.",
        "Un hombre con sombrero mira a un perro.|Una mujer está sentada en un banco.|"
        "Dos perros corren por la playa.|Un tren rojo llega a la estación.",
        "Um homem com chapéu olha para o mar.|A mulher está sentada no banco.|"
        "Dois cães correm na praia.|Um grupo de pessoas em frente a um restaurante.",
        "Een man met een hoed is op het strand.|Een vrouw zit op een bank in het park.|"
        "Twee honden rennen door het gras.|Er staan mensen voor een winkel.|Een rode trein "
        "rijdt langs een weiland met koeien.",
        "En mand står på stranden for at se på havet.|To hunde løber i en park.|"
        "En kvinde sidder på en bænk med sin hund.|Børnene leger udenfor.",
    ],
)
def test_other_languages(text):
    assert stops(text.split("|"))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "17 4 902 33",
        "lft guy",
        "Ngozi Okonjo-Iweala greets Jacinda Ardern in Davos",
        "A bowl of Bacalhau à Brás from Vila Nova de Gaia|Käsespätzle mit Röstzwiebeln in "
        "Garmisch|Okonomiyaki and takoyaki in Dotonbori|Pierogi ruskie from Zakopane",
        "Xiaolongbao served at Ljubljana market|Okonomiyaki sold at Trondheim harbour|"
        "Cevapcici grilled on Sarajevo street|Bibimbap eaten at Gyeongju stall|Pierogi sold at "
        "Zakopane market|Khachapuri baked at Kutaisi bakery",
        "nokia|heineken|samsung|adidas|nikon|lufthansa|ferrari|nutella|ikea|lego|haribo",
        "C[C@@H](O)CCOC(=O)O|CC(=O)Oc1ccccc1C(=O)O|CCN(CC)CC|OCC(O)CO|CCCCCC|CCOCC|CCCCO|NCCO",
    ],
)
def test_english_and_what_is_no_language(text):
    assert not stops(text.split("|"))


def test_real_german_and_chinese():
    german = gzip.decompress(shared("data/formats/multi30k.1.de.gz").read_bytes()).decode()
    chinese = shared("data/formats/flickr8k-chinese.txt").read_text(encoding="utf-8")
    for lines in german.splitlines(), [line.split(" ")[1] for line in chinese.splitlines()]:
        assert all(stops(lines[start : start + 20]) for start in range(0, 1000, 20))


@pytest.mark.parametrize("name", RECORDED_SETS[3:])
def test_no_slice_of_real_english(name):
    items, _ = load_items(*recorded(name)[:2])
    captions = [caption for group in items.references for caption in group]
    for size in 1, 5, 50:
        starts = range(0, len(captions), len(captions) // 400 + 1)
        assert not any(stops(captions[start : start + size]) for start in starts)
