"""Scores, kinds and statistics, from predictions in memory."""

import numpy as np
import pytest
import subjects
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy
from sklearn.metrics import average_precision_score

import askance
from askance.auditing import pooling
from askance.auditing.experts import Expert


def finding(audit, row):
    place = audit.ids.index(str(row))
    return audit.kinds[place], audit.suggested[place], audit.reasons[place]


def precision(audit, wrong):
    return average_precision_score(wrong[list(map(int, audit.ids))], audit.scores)


def test_planted_errors_come_first_with_the_right_suggestion():
    probs, labels, truth = subjects.noisy_predictions()
    audit = askance.audit(predictions=probs, labels=labels)
    assert precision(audit, labels != truth) > 0.98
    assert audit.suggested[:20] == [str(truth[int(name)]) for name in audit.ids[:20]]
    assert audit.summary["notes"] == []


@pytest.mark.parametrize("top_only", [False, True])
def test_a_guessing_expert_is_named_and_does_no_harm(top_only):
    probs, labels, truth = subjects.noisy_predictions()
    probs[2] = probs[2, np.random.default_rng(0).permutation(len(labels))]
    arrays = {"probs": probs}
    if top_only:
        arrays = {"top1_class": probs.argmax(2), "top1_prob": probs.max(2)}
    audit = askance.audit(predictions=arrays | {"model_names": ["a", "b", "dice"]}, labels=labels)
    assert audit.summary["notes"][0].startswith("dice is near chance")
    assert audit.summary["experts"][2]["weight"] < audit.summary["experts"][0]["weight"] / 5
    assert precision(audit, labels != truth) > 0.9


def test_twins_and_memorisers_are_named():
    probs, labels, _ = subjects.noisy_predictions()
    twin = (probs[0] ** 1.1 / (probs[0] ** 1.1).sum(1, keepdims=True)).astype(np.float16)
    notes = askance.audit(predictions=[*probs, twin], labels=labels).summary["notes"]
    assert [note.split(":")[0] for note in notes] == [
        "expert 1 and expert 4 look like the same model"
    ]
    notes = askance.audit(predictions=np.eye(10)[labels], labels=labels).summary["notes"]
    assert "use out-of-fold predictions" in notes[0]


def test_fitted_weights_recover_a_known_temperature():
    generator = np.random.default_rng(0)
    logits = 2 * generator.normal(size=(20_000, 5))
    labels = (logits + generator.gumbel(size=logits.shape)).argmax(axis=1)
    weights = pooling.fit_weights([Expert("hot", logits / 2, True)], labels, 0)
    assert weights[0] == pytest.approx(2, abs=0.1)


@given(st.integers(0, 999), st.integers(2, 40))
def test_the_pooled_pass_matches_the_direct_formulas(seed, width):
    generator = np.random.default_rng(seed)
    probs, labels = generator.dirichlet(np.ones(width), (2, 30)), generator.integers(width, size=30)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pooling, "_BLOCK_NUMBERS", 200)
        experts = [Expert("a", probs[0]), Expert("b", np.log(probs[1]) + 7, True)]
        panel = pooling.convene(experts, labels, width, 1, 0, np.array([0.3, 0.9]))
    pooled = probs[0] ** 0.3 * probs[1] ** 0.9
    own = pooled[np.arange(30), labels]
    rival = np.where(np.eye(width)[labels], 0, pooled).max(axis=1)
    np.testing.assert_allclose(panel.doubt(), rival / (rival + own), atol=1e-5)
    np.testing.assert_allclose(
        panel.opinions[1].entropy, entropy(probs[1], base=2, axis=1), 0, 1e-5
    )
    np.testing.assert_array_equal(panel.opinions[0].top_classes, np.argsort(-probs[0])[:, :5])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "arrays",
    [{"probs": [[1, 0]]}, {"logits": [[1000, -1000]]}, {"probs": np.float16([[1, 0]])}],
)
def test_certainty_has_no_entropy_and_no_warnings(arrays):
    audit = askance.audit(predictions=arrays, labels=[0])
    assert (audit.summary["experts"][0]["entropy"]["mean"], audit.kinds) == (0, ["fine"])


def test_each_kind_with_its_reason():
    names = askance.taxonomy("imagenet").names
    cases = [
        ("tench", {"tench": 0.9}, "fine", "give tench 90%"),
        ("leafhopper", {"lacewing": 0.99}, "wrong_label", "Both experts say lacewing (99%"),
        ("bucket", {"baseball": 0.99}, "several_objects", "too unlike"),
        ("banana", {"laptop": 0.5, "banana": 0.45}, "several_objects", "they see both"),
        ("tub", {"bathtub": 0.9}, "overlapping_classes", "both are called “tub”"),
        ("knee pad", {"lipstick": 0.02}, "unclear_input", "entropy of 9.9 of 10.0 bits"),
    ]
    probs = np.zeros((len(cases), 1000))
    for row, (_, chances, _, _) in zip(probs, cases, strict=True):
        row[list(map(names.index, chances))] = list(chances.values())
        row += (1 - row.sum()) / 1000
    audit = askance.audit(predictions=[probs] * 2, labels=[c[0] for c in cases], classes="imagenet")
    for row, (_, chances, kind, words) in enumerate(cases):
        assert finding(audit, row)[:2] == (kind, next(iter(chances)))
        assert words in finding(audit, row)[2]
    assert audit.ids[0] == "1"


def test_classes_that_are_taken_for_each_other_overlap():
    labels = np.arange(400) % 10
    answers = np.where((labels < 2) & (np.arange(400) < 160), 1 - labels, labels)
    answers[5] = 6
    audit = askance.audit(predictions=np.eye(10)[answers], labels=labels)
    assert finding(audit, 0)[0] == "overlapping_classes"
    assert "40% of the time" in finding(audit, 0)[2]
    assert finding(audit, 5)[0] == "wrong_label"


def test_the_papers_rule():
    first = [[0.1, 0.6, 0.3], [0.2, 0.5, 0.3], [0.01, 0.97, 0.02], [0.1, 0.5, 0.4]]
    second = [[0.3, 0.6, 0.1], [0.2, 0.5, 0.3], [0.01, 0.97, 0.02], [0.9, 0.05, 0.05]]
    audit = askance.audit(predictions=[first, second], labels=[0] * 4, rule="consensus", top_k=2)
    assert audit.ids[:2] == ["2", "1"]
    assert audit.kinds[2:] == ["fine", "fine"]
    assert (audit.summary["consensus_misses"], audit.summary["any_expert_disagrees"]) == (2, 4)


@pytest.mark.parametrize(("width", "k"), [(2, 1), (10, 1), (60, 3), (100, 5), (1000, 5)])
def test_k_suits_the_number_of_classes(width, k):
    assert (
        askance.audit(predictions=np.eye(width)[:1], labels=[0]).summary["settings"]["top_k"] == k
    )


def test_top_answers_alone_give_the_simple_rule():
    arrays = {"top1_class": [[1, 0, 2], [1, 0, 0]], "top1_prob": [[0.9, 0.8, 0.4], [0.7, 0.6, 0.6]]}
    audit = askance.audit(predictions=arrays, labels=[0, 0, 0], rule="pooled")
    assert (audit.ids, audit.suggested) == (["0", "2", "1"], ["1", "0", "0"])
    np.testing.assert_allclose(2 * audit.scores - 1, [0.8, -0.1, -0.7], atol=1e-6)


def test_class_tables_and_statistics_by_hand(tmp_path):
    probs = [[0.8, 0.2, 0], [0.2, 0.8, 0], [0.2, 0.8, 0], [0.1, 0.3, 0.6]]
    classes = ["n02113624", "n02113712", "n02876657"]  # toy poodle, miniature poodle, bottle
    audit = askance.audit(
        predictions=[probs] * 2, labels=[0, 0, 1, 1], classes=classes, out=tmp_path
    )
    expert = audit.summary["experts"][0]
    assert (expert["accuracy"], expert["near_accuracy"]) == (0.5, 0.75)
    assert expert["mistake_severity"] == (2 + 12) / 2
    assert expert["calibration_error"] == pytest.approx((abs(2.4 - 2) + 0.6) / 4)
    assert "No input is labelled as bottle." in audit.summary["notes"]
    empty = subjects.read_csv(tmp_path / "classes.csv")[-1]
    assert (empty["name"], empty["count"], empty["accuracy"]) == ("bottle", "0", "")
    assert [list(row.values())[:4] for row in subjects.read_csv(tmp_path / "confusions.csv")] == [
        ["toy poodle", "miniature poodle", "2", "sibling"],
        ["miniature poodle", "bottle", "2", ""],
    ]


@pytest.mark.parametrize(
    ("name", "least"), [("cifar10n_aggregate", 0.975), ("cifar10_test", 0.141)]
)
def test_real_label_errors(data, name, least):
    audit = askance.audit(predictions=(path := data / f"label-errors/{name}.npz"))
    assert precision(audit, np.load(path)["is_error"]) >= least
    assert audit.summary["notes"] == []


def test_probabilities_just_over_one_are_accepted(data):
    assert len(askance.audit(predictions=data / "label-errors/imdb_test.npz")) == 25_000


def test_the_papers_examples(data, tmp_path):
    path = data / "imagenet/val_top1_4models.npz"
    audit = askance.audit(predictions=path, classes="imagenet", rule="pooled", out=tmp_path)
    assert (finding(audit, 6593)[1], finding(audit, 17852)[0]) == ("baseball", "unclear_input")
    top = subjects.read_csv(tmp_path / "confusions.csv")[0]
    assert list(top.values())[:4] == ["laptop", "notebook", "114", "sibling"]
    assert audit.summary["consensus_misses"] == 5805
