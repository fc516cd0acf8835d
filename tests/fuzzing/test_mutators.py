import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem

from askance.fuzzing.ball import Ball
from askance.fuzzing.molecules import Molecules
from askance.fuzzing.oracles import ClassOracle, ValueOracle
from askance.fuzzing.texts import Texts, edit_distance
from askance.fuzzing.wording.paper import OPERATIONS, mutate_words, synonyms

WORDS = ["The", "film", "was", "good,", "and", "the", "car", "chase", "quick"]


@given(
    st.sampled_from(["linf", "l2"]),
    st.sampled_from(["f2", "f4", "f8", "u1"]),
    st.booleans(),
    st.integers(0, 99),
)
def test_mutants_stay_in_the_ball_the_range_and_off_the_padding(norm, dtype, is_series, seed):
    generator, lengths, owners = np.random.default_rng(seed), np.array([1, 5, 3]), np.arange(30) % 3
    originals = generator.uniform(10, 90, (3, 5, 2)).astype(dtype)
    originals[0, 1:] = 0
    ball = Ball(
        originals,
        lengths,
        7.3,
        norm,
        (9.9, 90.1),
        np.ones(()),
        is_series,
        np.arange(5) < lengths[:, None],
    )
    mutants = originals[owners]
    for _ in range(3):
        mutants, distances = ball.admit(owners, ball.mutate(owners, mutants, generator))
    moves = mutants.astype(float) - originals[owners]
    expected = np.linalg.norm(moves.reshape(30, -1), {"linf": np.inf, "l2": 2}[norm], axis=1)
    np.testing.assert_allclose(distances, expected)
    real = np.arange(5) < lengths[owners, None]
    assert mutants.dtype == dtype
    assert 3 < expected.max() <= 7.3
    assert not moves[~real].any()
    assert 9.89 <= mutants[real].min() <= mutants[real].max() <= 90.13


def test_series_faults_are_scaled_per_feature_and_of_every_kind():
    generator, owners = np.random.default_rng(0), np.zeros(400, int)
    originals = generator.normal(size=(1, 30, 2)) * [1, 100]
    ball = Ball(originals, None, 80, "linf", (-np.inf, np.inf), np.ones(()), True)
    mutants = ball.admit(owners, ball.mutate(owners, originals[owners], generator))[0]
    moves = mutants - originals
    assert 20 < np.abs(moves[..., 1]).mean() / np.abs(moves[..., 0]).mean() < 200
    changed, steps = (moves != 0).sum(axis=(1, 2)), np.diff(moves[..., 1])
    assert (changed == 1).any()  # a spike
    assert (changed == 60).any()  # noise
    assert ((steps > 0).sum(axis=1) == changed)[changed > 9].any()  # drift
    assert (np.abs(np.diff(mutants[..., 1])) < 1e-9).any()  # a stuck sensor


@given(st.lists(st.sampled_from("abc"), max_size=12), st.lists(st.sampled_from("abc"), max_size=12))
def test_edit_distance_matches_the_full_table(first, second):
    row = list(range(len(second) + 1))
    for number, word in enumerate(first, 1):
        above, row = row, [number]
        for place, other in enumerate(second):
            row.append(min(row[-1] + 1, above[place + 1] + 1, above[place] + (word != other)))
    assert edit_distance(first, second) == row[-1]


@given(st.integers(0, 999))
def test_the_four_text_operations(seed):
    def mutate(operation, rate=0.25):
        return mutate_words(WORDS, operation, rate, np.random.default_rng(seed))

    changes = [(a, b) for a, b in zip(WORDS, mutate("substitute"), strict=True) if a != b]
    assert len(changes) == 2
    assert all(new in synonyms(old) for old, new in changes)
    assert (
        len(mutate("insert"))
        == len(WORDS) + 2
        == edit_distance(WORDS, mutate("insert")) + len(WORDS)
    )
    assert sorted(mutate("swap")) == sorted(WORDS)
    assert len(mutate("drop", 1.0)) == 1


def test_synonyms_keep_punctuation_and_skip_stop_words():
    assert "automobile," in synonyms("Car,")
    assert synonyms("the") == ()


def test_a_text_beyond_the_radius_is_not_admitted():
    space = Texts(np.array(["a b c d e f g h i j", "a b"], object), 0.2, OPERATIONS)
    offered = ["a b c d e f g h", "a b c d e f g", "a c", "c d"]
    assert space.admit(np.array([0, 0, 1, 1]), offered)[1].tolist() == [0.2, np.inf, 0.5, np.inf]


def test_smiles_rewrites_are_the_same_molecule_and_fit_the_model():
    original, owners = "C[C@H](N)C(=O)Oc1ccccc1", np.zeros(40, int)
    space = Molecules(np.array([original], object), lambda text: len(text) < 27)
    mutants, distances = space.admit(owners, space.mutate(owners, None, np.random.default_rng(0)))
    assert len(set(mutants)) > 10
    assert set(map(Chem.CanonSmiles, mutants)) == {Chem.CanonSmiles(original)}
    assert [len(text) < 27 for text in mutants] == np.isfinite(distances).tolist()
    assert np.isinf(space.admit(owners[:2], [original.replace("@", "@@"), "C("])[1]).all()


@pytest.mark.parametrize("are_logits", [True, False])
def test_the_class_margin_is_in_logits(are_logits):
    before, after = np.array([[0.7, 0.2, 0.1]] * 2), np.array([[0.5, 0.1, 0.4], [0.2, 0.6, 0.2]])
    before, after = (np.log(p) if are_logits else p for p in (before, after))
    oracle = ClassOracle(are_logits, list("abc"))
    np.testing.assert_allclose(oracle.margins(before, after), np.log([0.8, 3]))
    assert np.sign(oracle.slopes(before, after)).tolist() == [[-1, 0, 1], [-1, 1, 0]]


def test_each_output_has_its_own_tolerance_and_reaching_it_fails():
    after = np.array([[0.9, -9], [1, 0], [0, -10]])
    assert (ValueOracle(np.array([1, 10])).margins(0 * after, after) > 0).tolist() == [
        False,
        True,
        True,
    ]
