"""From systems' captions to a comparison."""

from collections.abc import Iterable, Sequence
from itertools import chain

from capscore.analysis.comparison import Comparison
from capscore.analysis.design import Design, Keys
from capscore.analysis.significance import CONFIDENCE, RESAMPLES, Resampling
from capscore.analysis.systems import Systems, name_runs
from capscore.engine.groups import By
from capscore.engine.plan import Allowed, AnyTokenizer
from capscore.errors import recording
from capscore.metrics.registry import Metrics
from capscore.readers import ReadOptions, References
from capscore.tasks.captions.several import Several
from capscore.tasks.choosing import choose
from capscore.tasks.dense.scoring import Protocol
from capscore.tasks.dense.soda import Soda
from capscore.tasks.regions import Protocol as RegionProtocol
from capscore.tasks.task import UNNAMED_TOKENIZER, Request, given_options


def compare(
    systems: Systems,
    references: References | None = None,
    metrics: Metrics = None,
    *,
    baseline: str | None = None,
    best_by: str | None = None,
    keys: Keys = None,
    by: By | None = None,
    resample_by: By | None = None,
    runs: bool = False,
    several: Several | None = None,
    human: bool = False,
    protocol: Protocol | RegionProtocol | None = None,
    soda: Soda | None = None,
    thresholds: Iterable[float] | None = None,
    predicted: str | None = None,
    reference: str | None = None,
    resamples: int = RESAMPLES,
    confidence: float = CONFIDENCE,
    seed: int = 0,
    common: bool = False,
    tokenizer: AnyTokenizer = UNNAMED_TOKENIZER,
    threads: int | None = None,
    read: ReadOptions | None = None,
    allow: Allowed = None,
    complete: bool = False,
) -> Comparison:
    """Give each system's scores confidence intervals, and test them against the baseline's.

    `systems` maps names to candidates in any form that `score` takes, or lists candidates. One
    system alone gets its intervals. All must have the same items, in any order; with `common`,
    only the items that all have are used. The arguments not named here are those of `score`.

    `baseline` is a system's name, by default the first, or `"best"`: the best by the key `best_by`,
    which is CIDEr or else the first key. With a `baseline`, names that differ only in a number are
    put in its order, and a lone pattern or folder has a system in each file.

    `keys` chooses the scores to show and test. `resample_by`, a field or a mapping like `by`, says
    which items belong together, as those of one video do. With `runs`, a system is a list, pattern
    or folder of runs, whose scores are averaged. `several` lets an item have several candidates,
    scored as their `"mean"` or their `"best"`. `human` adds a row that scores each reference
    against its item's others. References that hold timed events are scored as by `score_dense`,
    with its `protocol`, `soda` and `thresholds`, and scene graphs as by `score_graphs`. Boxes are
    scored as by `score_regions` or `score_grounding`, with their options.
    """
    resampling = Resampling(resamples, confidence, seed)
    design = Design(keys, by, resample_by, resampling, threads, baseline, best_by)
    only_human = human and references is not None and isinstance(systems, Sequence) and not systems
    named = {} if only_human and not runs else name_runs(systems, runs, apart=baseline is not None)
    design.baseline.check(named)
    resampling.check(len(named))
    options = given_options(
        several=several,
        human=human,
        common=common,
        complete=complete,
        protocol=protocol,
        soda=soda,
        thresholds=thresholds,
        predicted=predicted,
        reference=reference,
    )
    request = Request(
        named,
        references,
        metrics=metrics,
        tokenizer=tokenizer,
        threads=threads,
        read=read,
        allow=allow,
        fields=design.fields,
        keys=design.keys,
        options=options,
        before_paying=design.check,
    )
    with recording() as remarks:
        task = choose(references, read, options, next(chain(*named.values()), None))
        return Comparison(design.find(task.line_up(request), task.noun, remarks))
