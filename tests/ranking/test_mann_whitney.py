"""askance's own Mann-Whitney test, against SciPy's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import mannwhitneyu

from askance.core.measures import Auroc
from askance.ranking.evaluation import mann_whitney


@given(st.integers(1, 40), st.integers(1, 40), st.sampled_from([0, 1, 9]), st.integers(0, 99))
def test_it_agrees_with_and_without_ties(right, wrong, decimals, seed):
    is_wrong = np.arange(right + wrong) >= right
    signal = (np.random.default_rng(seed).normal(size=len(is_wrong)) + is_wrong).round(decimals)
    expected = mannwhitneyu(signal[:right], signal[right:], alternative="less")
    found = mann_whitney(signal, is_wrong, Auroc(signal, is_wrong)())
    assert found == pytest.approx((expected.statistic, np.nan_to_num(expected.pvalue, nan=1)))
