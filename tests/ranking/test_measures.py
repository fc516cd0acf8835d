import numpy as np
import pytest
from dnn_tip.apfd import apfd_from_order
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from torchmetrics.functional.text import squad

from askance import AskanceError, apfd
from askance.core.measures import Auroc
from askance.core.text_metrics import judge_answer


def test_apfd_by_hand():
    assert apfd([1, 0, 1, 0]) == 1 - 4 / 8 + 1 / 8
    assert apfd([1, 0, 1, 0], order=[2, 0, 1, 3]) == 1 - 3 / 8 + 1 / 8
    assert np.isnan(apfd([0, 0]))
    with pytest.raises(AskanceError, match="each row from 0 to 1 once"):
        apfd([1, 0], [0, 0])


@given(st.integers(0, 999))
def test_apfd_and_weighted_auroc_agree_with_others(seed):
    generator = np.random.default_rng(seed)
    faults, order = np.arange(40) % 3 == 0, generator.permutation(40)
    assert apfd(faults, order) == pytest.approx(apfd_from_order(faults, order))
    scores, weights = generator.integers(6, size=40), generator.integers(1, 4, size=40)
    expected = roc_auc_score(faults, scores, sample_weight=weights)
    assert Auroc(scores, faults)(weights) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("prediction", "answers", "expected"),
    [
        ("The  Broncos!", ["denver", "broncos"], (True, 1)),
        ("Denver Broncos team", ["the Broncos"], (False, 0.5)),
        ("", [], (True, 1)),
        ("Denver", [], (False, 0)),
        ("", ["Denver", "."], (False, 0)),
    ],
)
def test_exact_match_and_f1_by_hand(prediction, answers, expected):
    assert judge_answer(prediction, answers) == expected


phrases = st.lists(st.sampled_from(["a", "The", "an", "cat", "Cat,", "dog's", "é", "-", "1.5"]))


@given(phrases, phrases)
def test_exact_match_and_f1_agree_with_torchmetrics(first, second):
    prediction, answer = " ".join(first), " ".join(second)
    theirs = squad(
        {"id": "1", "prediction_text": prediction}, {"id": "1", "answers": {"text": [answer]}}
    )
    expected = theirs["exact_match"].item() / 100, theirs["f1"].item() / 100
    assert judge_answer(prediction, [answer]) == pytest.approx(expected)
