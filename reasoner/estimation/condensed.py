"""A large sample in which an outcome that is only averaged has two values in each stratum.

Tables need of such an outcome only each stratum's mean, and for standard errors its variance.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from reasoner.data.arrays import code_type, group
from reasoner.data.sample import Sample

# With fewer values than this, tables are quick as it is.
_MANY_VALUES = 10_000
# With fewer, the guesses that cut the variance would come from regressions on single rows.
_VALUES_FOR_A_STRATUM = 20


def condensed(sample: Sample, name: str) -> Sample | None:
    """None where nothing is gained, or where a design needs each row's own value."""
    column, design = sample.columns[name], sample.design
    discrete = [other for other in sample.columns.values() if not other.continuous]
    simple = not sample.weighted and design.psus is None and len(design.drawn) == 1
    if column.size < _MANY_VALUES or not simple or not column.continuous:
        return None
    strata, examples = group((other.codes for other in discrete), sample.size)
    if _VALUES_FOR_A_STRATUM * len(examples) > column.size:
        return None
    # A missing value reads as the last level. Its indicator keeps it in a stratum apart.
    values, sizes = column.numbers[column.codes], np.bincount(strata)
    means = np.bincount(strata, values) / sizes
    values -= means[strata]
    above = values > 0
    spread = np.sqrt(np.bincount(strata, values * values) / sizes)
    halves = 2 * strata + above
    counts = np.bincount(halves, minlength=2 * len(sizes)).reshape(-1, 2)
    steps = np.sqrt(counts[:, ::-1] / counts.clip(1)) * [-1, 1]
    numbers, levels = np.unique(means[:, None] + spread[:, None] * steps, return_inverse=True)
    levels = np.where(column.absent[examples, None], -1, levels.reshape(-1, 2))
    codes = levels.astype(code_type(len(numbers))).ravel()[halves]
    short = replace(column, codes=codes, labels=numbers, numbers=numbers)
    return replace(sample, columns={**sample.columns, name: short})
