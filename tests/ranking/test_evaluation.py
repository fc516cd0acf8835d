import numpy as np
import pytest

from askance.core.predictions import Verdicts
from askance.modalities.question import question_word
from askance.ranking.drift import Neighbourhood, ReferenceIndex
from askance.ranking.evaluation import evaluate
from askance.ranking.surprises import blend
from askance.surprise.search import Search


def find_neighbours(traces, reference, groups, seed):
    index = ReferenceIndex.of(reference, groups)
    usual = index.usual_distances(reference, seed, Search())
    return Neighbourhood(*index.nearest(traces, Search()), usual)


def run(risk, exact, f1=None, groups=None, threshold=None, **signals):
    verdicts = Verdicts(np.arange(len(exact)), np.array(exact, bool), f1)
    signals = {"risk": np.array(risk, float), **signals}
    return evaluate(signals, verdicts, groups=groups, wrong_below_f1=threshold, seed=0)


def test_figures_by_hand():
    result = run([4, 3, 2, 1], [0, 1, 0, 1], f1=np.array([0, 1, 0.8, 1]))
    risk = result["signals"]["risk"]
    assert (result["exact_match"], result["f1"], result["wrong"]) == (50, 70, 2)
    assert (risk["auroc"], risk["apfd"], risk["mann_whitney_u"]) == (0.75, 0.625, 1)
    assert risk["p_value"] == pytest.approx(2 / 6)
    assert (risk["right"]["mean"], risk["wrong"]["mean"]) == (2, 3)


def test_the_user_chooses_what_wrong_means():
    result = run([4, 3, 2, 1], [0, 1, 0, 1], f1=np.array([0, 1, 0.8, 1]), threshold=0.5)
    assert (result["wrong"], result["signals"]["risk"]["auroc"]) == (1, 1)


def test_curves_run_in_both_orders_beside_random_draws():
    result = run(-np.arange(1000), np.arange(1000) >= 200)
    curves, at = result["signals"]["risk"]["curves"], result["curve_sizes"].index(250)
    assert curves["descending"]["exact_match"][at] == 20
    assert curves["ascending"]["exact_match"][at] == 100
    assert result["signals"]["risk"]["top"]["exact_match"] == 0
    assert len(result["random_draws"]["exact_match"]) == 20
    assert np.mean(result["random_draws"]["exact_match"]) == pytest.approx(80, abs=3)
    assert result["signals"]["random"]["auroc"] == pytest.approx(0.5, abs=0.07)


def test_resampling_articles_is_not_fooled_by_repeats():
    generator = np.random.default_rng(0)
    exact = np.arange(40) % 2 == 0
    risk = np.repeat(generator.normal(size=40) - exact, 25)
    articles = [str(number) for number in np.repeat(np.arange(40), 25)]
    widths = [
        np.ptp(run(risk, exact.repeat(25), groups=groups)["signals"]["risk"]["auroc_interval"])
        for groups in (articles, None)
    ]
    assert widths[0] / widths[1] == pytest.approx(5, rel=0.2)


def test_the_gain_over_confidence_is_paired():
    risk = np.random.default_rng(0).normal(size=100)
    result = run(risk, np.arange(100) % 2, confidence=2 * risk)
    assert result["signals"]["risk"]["gain_interval"] == [0, 0]


def test_with_nothing_wrong_there_is_no_auroc():
    assert "auroc" not in run([1, 2], [1, 1])["signals"]["risk"]


def test_drift_is_none_for_like_inputs_and_full_for_moved_ones():
    reference, traces = np.split(np.random.default_rng(0).normal(size=(2000, 8)) + 4, 2)
    alike = find_neighbours(traces, reference, None, 0).drift(traces, reference)
    assert [alike["auroc"], alike["share_far"]] == pytest.approx([0.5, 0.05], abs=0.035)
    assert (
        find_neighbours(traces * [1, -1, 1, 1, 1, 1, 1, 1], reference, None, 0).drift(
            traces, reference
        )["auroc"]
        > 0.99
    )


def test_new_articles_alone_are_not_drift():
    generator = np.random.default_rng(0)
    traces = np.tile(generator.normal(size=(200, 8)), (12, 1, 1))
    traces += 0.01 * generator.normal(size=traces.shape)
    reference, inputs = traces[:, :100].reshape(-1, 8), traces[:, 100:].reshape(-1, 8)
    articles = [str(row % 100) for row in range(1200)]
    assert find_neighbours(inputs, reference, None, 0).drift(inputs, reference)["auroc"] > 0.99
    found = find_neighbours(inputs, reference, articles, 0)
    assert found.drift(inputs, reference)["direction"] == pytest.approx(0.5, abs=0.1)
    assert find_neighbours(reference[[77]], reference, articles, 0).rows[0, 0] == 77


def test_the_blend_puts_first_what_one_score_finds_absurd():
    scores = np.random.default_rng(0).normal(size=(3, 200))
    scores[:, 7] = [1e6, 0, 0]
    assert blend(scores).argmax() == 7


def test_question_words():
    asked = ["In WHICH year?", "To whom?", "Whose is it?", "Is it somewhat red?"]
    assert list(map(question_word, asked)) == ["which", "who", "whose", "other"]
