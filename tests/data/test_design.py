"""Design-based variances against the textbook's sums, written out."""

import numpy as np
import pandas as pd
import pytest

from reasoner import DataError, parse_graph
from reasoner.data.options import DataOptions
from reasoner.data.sample import read_sample

DESIGNS = [
    {},
    {"weights": "w"},
    {"counts": "n"},
    {"psu": "psu"},
    {"weights": "w", "strata": "s"},
    {"weights": "w", "strata": "s", "counts": "n"},
    {"weights": "w", "strata": "s", "psu": "psu"},
    {"weights": "w", "strata": "s", "psu": "psu", "counts": "n"},
]


def survey(rows=120):
    rng = np.random.default_rng(0)
    s, psu = rng.integers(0, 5, rows), rng.integers(1, 4, rows)
    y = rng.integers(0, 4, rows) + s + psu * (s % 2)
    w, n = rng.uniform(1, 9, rows), rng.integers(1, 4, rows)
    return pd.DataFrame({"s": s, "psu": psu, "w": w, "n": n, "Y": y})


def sample_of(data, **options):
    return read_sample(parse_graph("Y;"), ["Y"], data, DataOptions(**options))


def textbook(data, weights=None, strata=None, psu=None, counts=None):
    """The variance of the mean of Y and the degrees of freedom, from one row for each person."""
    people = data.loc[data.index.repeat(data[counts] if counts else 1)].reset_index()
    w = people[weights] if weights else 1 + 0 * people.Y
    people["z"] = w * (people.Y - np.average(people.Y, weights=w)) / w.sum()
    variance = freedom = 0
    for _, stratum in people.groupby(strata or np.zeros(len(people))):
        totals = stratum.groupby(psu or stratum.index).z.sum()
        variance += len(totals) * totals.var()
        freedom += len(totals) - 1
    return variance, freedom


@pytest.mark.parametrize("options", DESIGNS, ids=str)
def test_variance_and_bootstrap_follow_the_design(options):
    data = survey()
    sample, y = sample_of(data, **options), data.Y.to_numpy(float)
    design, column = sample.design, sample.columns["Y"]
    variance, freedom = textbook(data, **options)
    assert design.degrees_of_freedom == freedom
    assert design.variance(y) == pytest.approx(variance)
    assert design.variance(column.numbers, column.codes) == pytest.approx(variance)
    both = design.covariance(np.c_[y, 5 - 2 * y])
    assert both == pytest.approx(variance * np.array([[1, -2], [-2, 4]]))
    means = [w @ y / w.sum() for w in design.replicates(np.random.default_rng(0), 1500)]
    assert np.var(means) == pytest.approx(variance, rel=0.12)


@pytest.mark.parametrize("options", DESIGNS[4:], ids=str)
def test_a_psu_outside_the_domain_still_counts_as_drawn(options):
    data = survey()
    data.loc[(data.s == 0) & (data.psu > 1), "w"] = 0
    sample = sample_of(data, **options)
    y = data.Y.to_numpy(float)[sample.positions]
    assert sample.design.variance(y) == pytest.approx(textbook(data, **options)[0])
    assert sample.by_data_row(y)[0].tolist() == data.Y.where(data.w > 0, 0).tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.assign(psu=d.psu.where(d.s != 3, 1)), "stratum s=3 has only one PSU"),
        (lambda d: d.assign(psu=d.psu.where(d.index != 7)), "row 7: the PSU .* is missing"),
        (lambda d: d.assign(s=d.s.where(d.index != 7)), "row 7: the stratum .* is missing"),
        (lambda d: d.assign(n=d.n / 2), "count .* is not whole"),
        (lambda d: d.assign(n=-d.n), "count .* is negative"),
    ],
)
def test_a_broken_design_is_named(change, message):
    with pytest.raises(DataError, match=message):
        sample_of(change(survey()), **DESIGNS[-1])
