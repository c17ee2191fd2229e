"""A mean that scores itself under weights is resampled as one that is a formula of rows."""

from typing import NamedTuple

import numpy as np
import pytest

from capscore._native import Formula, Rows
from capscore.analysis.significance import Resampler, Resampling
from capscore.engine.measured import Measured, Series, WholeSeries
from capscore.result import Key


class Mean(NamedTuple):
    values: list

    def scores(self, weights, threads):
        sets = np.reshape(weights, (-1, len(self.values))) if weights is not None else [None]
        return Rows(1, [np.average(self.values, weights=one) for one in sets])

    def counted(self):
        return [True] * len(self.values)

    def beside(self, other):
        return Mean(self.values + other.values)


def both_ways(values):
    rows = Rows(1, values)
    series = Series([Key("Rows")], Formula.mean(1), rows)
    return Measured(
        range(len(values)), [series], [WholeSeries([Key("Whole")], [Mean(values)], rows)]
    )


@pytest.mark.parametrize(("items", "in_a_unit", "slack"), [(8, 1, 0), (24, 3, 0), (90, 1, 0.04)])
def test_the_two_ways_agree(items, in_a_unit, slack):
    chance = np.random.default_rng(items)
    runs = {
        name: [both_ways(chance.normal(shift, 1, items).tolist()) for _ in range(count)]
        for name, shift, count in [("first", 0, 2), ("second", 0.1, 3)]
    }
    units = [item // in_a_unit for item in range(items)]
    found = Resampler(Resampling(3000, 0.8, 0), 1, units).estimate(runs).estimates["second"]
    rows, whole = found["Rows"], found["Whole"]
    assert 0.02 < rows.p < 0.98
    assert whole.p == pytest.approx(rows.p, abs=slack)
    assert (whole.score, whole.deviation) == pytest.approx((rows.score, rows.deviation))
    ends = [(one.low, one.high, one.difference_low, one.difference_high) for one in (rows, whole)]
    assert ends[1] == pytest.approx(ends[0], abs=0.08 * (rows.high - rows.low))
