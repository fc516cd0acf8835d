import numpy as np
import pytest
import subjects
import torch
from sklearn.metrics import roc_auc_score
from torch import nn

import askance
from askance.modalities.question import sentences_around
from askance.modalities.text import halves
from askance.ranking.doubt import Witness, pooled


def test_a_witness_is_weighed_by_its_disputes_of_the_surer_half():
    own, agrees = np.repeat([np.log(1 / 19), 0], 80), np.arange(160) >= 14
    witness = Witness(np.full(160, 0.5), agrees)
    assert witness.weight(own, 0.1) == pytest.approx(0.5)  # 14 less the 4 expected, of 80 + 20
    np.testing.assert_allclose(pooled(own, [witness], 0.1), own / 1.5)
    assert Witness(witness.support, agrees[::-1]).weight(own, 0.1) == 1


def test_good_experts_add_up_and_a_poor_one_does_no_harm():
    generator, truth = np.random.default_rng(0), np.arange(4000) % 5
    # Four views of one truth, side by side; the last is nearly noise.
    views = [s * (s * np.eye(5)[truth] + generator.normal(size=(4000, 5))) for s in (2.5,) * 3]
    inputs = np.hstack([*views, 3 * generator.normal(size=(4000, 5)) + np.eye(5)[truth]])
    own, first, second, poor = (
        askance.Model(nn.Identity(), decode=lambda x, n=n: x[:, 5 * n : 5 * n + 5])
        for n in range(4)
    )

    def auroc(*experts):
        ranking = askance.rank(inputs, model=own, labels=truth, expert=list(experts))
        return roc_auc_score(ranking.wrong, ranking.risk)

    assert auroc(first, second) > auroc(first) + 0.005 > auroc() + 0.03
    assert auroc(poor) > auroc() - 0.002
    assert auroc(first, poor) > auroc(first) - 0.002


@pytest.mark.parametrize(
    ("answer", "sentence"),
    [("Oslo", "She flew to Oslo."), ("3.5", "It took 3.5 hours, e.g. longer."), ("So", "So!")],
)
def test_the_sentence_around_an_answer(answer, sentence):
    context = "She flew to Oslo. It took 3.5 hours, e.g. longer. So!"
    start = context.index(answer)
    assert sentences_around(context, start, start + len(answer)) == sentence


def test_halves():
    assert (halves("one two three four"), halves("one")) == (
        ("one two", "three four"),
        ("one",) * 2,
    )


def test_an_answer_that_its_own_sentence_does_not_support_is_riskier():
    # This model favours the first word, and in a lone sentence another word comes first.
    picker = subjects.word_picker()
    picker.decode = lambda logits: [
        side + 9 * (torch.arange(side.shape[1]) == 1) for side in logits
    ]
    rows = [
        {"id": "steady", "context": "A1. B14 C1.", "question": "?"},
        {"id": "fickle", "context": "A1. B6 C14.", "question": "?"},
    ]
    plain = {"model": picker}
    rechecked, once = askance.rank(rows, **plain), askance.rank(rows, recheck=False, **plain)
    assert once.risk[0] == pytest.approx(once.risk[1], rel=0.15)
    assert rechecked.ids[0] == "fickle"
    assert rechecked.risk[0] > 1.5 * rechecked.risk[1]


def test_stored_rechecks_rank_as_live_ones_do(text_folder, tmp_path):
    texts = [subjects.sentence(9, n) for n in range(30)]
    live = askance.rank(texts, model=text_folder)
    bare = askance.rank(askance.trace(texts, model=text_folder, out=tmp_path))
    stored = askance.rank(askance.trace(texts, model=text_folder, recheck=True, out=tmp_path))
    np.testing.assert_allclose(stored.risk, live.risk, 1e-5)
    np.testing.assert_allclose(bare.risk, 1 - bare.confidence, 1e-5)
    assert "holds no rechecks" in bare.summary["notes"][0]
    assert not np.allclose(stored.risk, bare.risk, 1e-2)
