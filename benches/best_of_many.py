"""How often one of twelve equal systems is called worse than the best.

In each trial, every system takes each image's caption from one of three real systems at random.
"""

import random
import warnings

import capscore
from capscore.analysis.significance import holm
from capscore.readers import load_items
from harness import data, header

SYSTEMS, ITEMS = 12, 200
TRIALS = {"cider": 500, "bleu,rouge-l,cider": 200}


def main() -> None:
    warnings.simplefilter("ignore", capscore.CapscoreWarning)
    batches = [
        load_items(data(f"coco/{name}.json"), data("coco/references.json"))[0]
        for name in ("blip2", "instructblip", "puret")
    ]
    real = [dict(zip(map(str, one.ids), one.candidates, strict=True)) for one in batches]
    known = dict(zip(real[0], map(list, batches[0].references), strict=True))
    chance = random.Random(1)
    header("Metrics", "Trials", "False alarms", "With Holm's correction alone")
    for metrics, trials in TRIALS.items():
        alarms = alarms_of_holm = 0
        for trial in range(trials):
            ids = chance.sample(list(known), ITEMS)
            systems = [{id_: chance.choice(real)[id_] for id_ in ids} for _ in range(SYSTEMS)]
            references = {id_: known[id_] for id_ in ids}
            found = capscore.compare(systems, references, metrics, baseline="best", seed=trial)
            keys = list(found[found.baseline])
            alarms += any(len(found.tied(key)) < SYSTEMS for key in keys)
            others = [own for name, own in found.items() if name != found.baseline]
            alarms_of_holm += min(holm([own[key].p for own in others for key in keys])) < 0.05
        print(f"| {metrics} | {trials} | {alarms / trials:.1%} | {alarms_of_holm / trials:.1%} |")


if __name__ == "__main__":
    main()
