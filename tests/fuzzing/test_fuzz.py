import json

import numpy as np
import pytest
import subjects
import torch
from torch import nn

import askance
from askance import AskanceError

INPUTS = subjects.sequences(40)
STRATEGIES = ["auto", "paper", "random", "gradient", "coverage"]


def counted(model):
    """Evaluations as the model itself sees them: one per row forward, and one more backward."""
    rows = []

    def count(_, __, output):
        rows.append(len(output))
        if output.requires_grad:
            output.register_hook(lambda gradient: rows.append(len(gradient)))

    model.register_forward_hook(count)
    return rows


@pytest.mark.parametrize(("norm", "radius"), [("linf", 0.06), ("l2", 0.15)])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_keeps_the_contract(tmp_path, strategy, norm, radius):
    rows = counted(model := subjects.Reader().train())
    options = {"model": model, "strategy": strategy, "norm": norm, "radius": radius, "budget": 1500}
    options["reference"] = subjects.sequences(50, 1)
    result = askance.fuzz(INPUTS, out=tmp_path if norm == "linf" else None, **options)
    assert 1200 < sum(rows) == result.summary["evaluations"] <= 1500
    assert model.training
    assert all(parameter.grad is None for parameter in model.parameters())
    assert len(set(result.originals)) == result.summary["originals_broken"] > 0
    originals = INPUTS[list(map(int, result.originals))]
    moves = (result.inputs.astype(float) - originals).reshape(len(result), -1)
    np.testing.assert_allclose(
        np.linalg.norm(moves, 2 if norm == "l2" else np.inf, 1), result.distances
    )
    assert result.distances.max() <= radius
    assert 0 <= result.inputs.min() <= result.inputs.max() <= 1
    for original, mutant in zip(originals, result.inputs, strict=True):
        assert (
            model(torch.tensor(original[None])).argmax()
            != model(torch.tensor(mutant[None])).argmax()
        )
    again = askance.fuzz(INPUTS, **options)
    np.testing.assert_array_equal(again.inputs, result.inputs)
    assert again.coverage == result.coverage


@pytest.mark.parametrize("budget", [2, 7, 45, 90, 131])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_tiny_budget_is_never_overspent(strategy, budget):
    rows = counted(model := subjects.Reader())
    result = askance.fuzz(INPUTS, model=model, strategy=strategy, radius=0.5, budget=budget)
    assert sum(rows) == result.summary["evaluations"] <= budget


def test_auto_breaks_all_that_a_linear_model_allows_and_shrinks_to_the_boundary():
    torch.manual_seed(0)
    model, inputs = nn.Linear(20, 4), np.random.default_rng(0).normal(size=(100, 20)).astype("f")
    with torch.no_grad():
        logits, own = model(torch.tensor(inputs)), model(torch.tensor(inputs)).argmax(1)
        needed = (logits.amax(1, True) - logits) / (
            model.weight[own, None] - model.weight
        ).abs().sum(2)
    least = needed.nan_to_num(np.inf).amin(1).numpy()
    result = askance.fuzz(inputs, model=model, radius=0.1)
    assert set(np.flatnonzero(least < 0.099)) <= set(map(int, result.originals))
    assert np.median(result.distances / least[list(map(int, result.originals))]) < 1.1
    assert result.coverage == {}


def test_the_baseline_is_random_mutation_with_the_same_budget():
    options = {"model": subjects.Reader(), "reference": subjects.sequences(300, 1), "budget": 3000}
    result = askance.fuzz(INPUTS, baseline=True, **options)
    plain = askance.fuzz(INPUTS, strategy="random", **options)
    assert result.summary["baseline"]["coverage"] == plain.coverage
    assert len(result) >= len(plain) == result.summary["baseline"]["originals_broken"]


def test_auto_breaks_and_covers_more_than_random_on_the_published_mnist_model(data):
    images = subjects.mnist(data)[0]
    options = {"model": data / "keras/mnist_lstm.h5", "reference": images[-400:], "budget": 3000}
    result = askance.fuzz(images[:50], baseline=True, **options)
    baseline = result.summary["baseline"]
    assert len(result) > 3 * baseline["originals_broken"]
    assert sum(result.coverage.values()) > sum(baseline["coverage"].values())


def test_a_forecaster_on_standardised_series_of_different_lengths(tmp_path):
    lengths = 2 + np.arange(40) % 5
    inputs = (INPUTS - 0.5) * np.float32(3.5) * (np.arange(6) < lengths[:, None])[..., None]
    model = subjects.Reader(outputs=4)
    options = {"kind": "series", "task": "regress", "tolerance": "0.9,99", "radius": 0.1}
    result = askance.fuzz(
        {"inputs": inputs, "lengths": lengths}, model=model, out=tmp_path, **options
    )
    saved = np.load(tmp_path / "failures.npz")
    rows = saved["original"]
    assert len(rows) == len(result) > 5
    assert saved["inputs"].min() < -1
    assert not saved["inputs"][np.arange(6) >= lengths[rows, None]].any()
    before, after = (
        model(torch.tensor(x), torch.tensor(lengths[rows])) for x in (inputs[rows], saved["inputs"])
    )
    assert ((after - before).abs()[:, ::2].amax(1) >= 0.9).all()
    assert all(askance.replay(tmp_path, model=model).still_fails)


def test_replay_asks_whether_the_new_model_tells_them_apart(tmp_path):
    result = askance.fuzz(INPUTS, model=subjects.Reader(), out=tmp_path / "run")
    table = subjects.read_csv(tmp_path / "run/failures.csv")
    assert [row["original"] for row in table] == result.originals
    assert askance.replay(tmp_path / "run", model=subjects.Reader()).still_fails == [True] * len(
        result
    )
    nn.init.zeros_((steady := subjects.Reader()).head.weight)
    assert not any(
        askance.replay(tmp_path / "run", model=steady, out=tmp_path / "again").still_fails
    )


def test_a_failure_that_depends_on_its_batch_is_not_stored():
    model = askance.Model(
        nn.Flatten(), decode=lambda x: x[:, :2] + torch.eye(2)[int(len(x) > 40)] * 9
    )
    result = askance.fuzz(INPUTS, model=model, strategy="random")
    assert len(result) == 0
    assert "did not hold when run alone" in result.summary["notes"][0]


def test_the_search_stops_at_a_coverage_goal():
    options = {"model": subjects.Reader(), "strategy": "random", "radius": 0.3, "batch_size": 10}
    result = askance.fuzz(INPUTS[:2], goal="sequence=0.2", **options)
    assert result.summary["goal_reached"]
    assert result.coverage["sequence_negative"] >= 0.2
    assert result.summary["evaluations"] < 1000


class Keyword(nn.Module):
    def forward(self, ids):
        return (ids == 1).any(1, keepdim=True) * 4.0 - 2


def test_a_text_failure_is_shrunk_to_the_word_that_matters(tmp_path):
    texts = [f"{subjects.sentence(20, n)} good {subjects.sentence(20, n + 9)}" for n in range(5)]
    result = askance.fuzz(
        texts,
        model=Keyword(),
        vocabulary=["good", *subjects.WORDS],
        out=tmp_path,
        mutations="substitute,insert,swap,drop",
    )
    assert len(result) == 5
    assert not any("good" in text.split() for text in result.inputs)
    assert result.distances.max() <= 2 / 41
    assert "<del>good" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(askance.replay(tmp_path, model=Keyword()).still_fails)


def test_users_own_mutator_and_oracle_stay_under_the_drivers_radius(tmp_path):
    def brighten(image, generator):
        image += generator.random()
        return image

    def first_output_rose(before, after):
        return after[:, 0] > before[:, 0] + 0.02

    options = {"model": nn.Flatten(), "oracle": first_output_rose}
    result = askance.fuzz(INPUTS / 2, mutator=brighten, out=tmp_path, **options)
    assert len(result) == 40
    assert 0.02 < result.distances.min() <= result.distances.max() <= 0.05
    assert all(askance.replay(tmp_path, **options).still_fails)
    with pytest.raises(AskanceError, match="pass it as --oracle"):
        askance.replay(tmp_path, model=nn.Flatten())


def test_a_model_without_gradients_is_still_fuzzed():
    model = askance.Model(subjects.Reader(), decode=lambda out: out.detach())
    result = askance.fuzz(INPUTS, model=model)
    assert len(result) > 0
    assert any("No gradient reaches" in note for note in result.summary["notes"])
    with pytest.raises(AskanceError, match="needs gradients"):
        askance.fuzz(INPUTS, model=model, strategy="gradient")


def test_a_run_with_no_failure_still_writes_its_files(tmp_path):
    askance.fuzz(INPUTS[:3], model=subjects.Reader(), radius=1e-5, budget=200, out=tmp_path)
    assert np.load(tmp_path / "failures.npz")["inputs"].shape == (0, 6, 3)
    assert json.loads((tmp_path / "summary.json").read_text())["originals_broken"] == 0
    assert askance.replay(tmp_path, model=subjects.Reader()).still_fails == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inputs": INPUTS * 9, "kind": "image"}, "give its valid range with --range"),
        ({"radius": 0}, "give a positive number"),
        ({"tolerance": "1,2"}, "for 3 outputs"),
        ({"goal": "branch=0.5"}, "CRITERION=SHARE"),
        ({"inputs": ["a b"]}, "pass --vocabulary"),
        ({"kind": "smiles"}, "does not hold inputs of the kind smiles"),
        ({"mutator": lambda row, _: row[1:]}, "keep the shape"),
        ({"model": nn.Flatten(), "strategy": "coverage"}, "needs a recurrent layer"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(AskanceError, match=message):
        askance.fuzz(**{"inputs": INPUTS, "model": subjects.Reader()} | options)


def test_the_published_lipophilicity_model_breaks_on_rewrites(data, tmp_path):
    table = data / "lipophilicity/Lipophilicity.csv"
    letters = sorted(
        {c for row in subjects.read_csv(table) if len(row["smiles"]) <= 80 for c in row["smiles"]}
    )
    options = {"model": data / "keras/Lipo.h5", "vocabulary": letters, "strategy": "random"}
    result = askance.fuzz(table, sample=200, budget=1500, out=tmp_path, **options)
    assert result.summary["adversarial_rate"] == pytest.approx(0.374, abs=0.06)


@pytest.mark.parametrize("axes", [(0, 2, 1), (1, 0, 2)])
def test_gradients_find_their_way_back_through_a_transposing_encode(axes):
    linear, inputs = nn.Linear(9, 1), subjects.sequences(12)[:, :3]
    undo = type("Undo", (nn.Module,), {"forward": lambda _, x: x.permute(axes).flatten(1)})
    model = askance.Model(
        nn.Sequential(undo(), linear), encode=lambda x: torch.tensor(x).permute(axes)
    )
    tolerance = 0.09 * linear.weight.abs().sum().item()
    result = askance.fuzz(
        inputs, model=model, kind="series", radius=0.1, tolerance=tolerance, strategy="gradient"
    )
    assert len(result) == 12


def test_a_feature_far_from_zero_does_not_shrink_the_others_radius():
    inputs = INPUTS * np.float32([3600, 1, 1]) + np.float32([1.7e9, 0, 0])
    model = askance.Model(nn.Identity(), decode=lambda x: x[:, 0, 1:2])
    assert len(askance.fuzz(inputs, model=model, radius=0.1, tolerance=0.09)) == 40


def test_replay_does_not_take_small_logits_for_probabilities(tmp_path):
    inputs = np.float32([[0.05], [5], [-5]])
    assert len(askance.fuzz(inputs, model=nn.Identity(), radius=0.1, out=tmp_path)) == 1
    assert askance.replay(tmp_path, model=nn.Identity()).still_fails == [True]


def test_cover_takes_any_task_and_replay_only_the_runs(tmp_path, plain_pages):
    model = subjects.Reader()
    plain, told = (askance.cover(INPUTS, model=model, task=task) for task in (None, "regress"))
    assert plain.to_dict() == told.to_dict()
    assert "a regressor, as --task says" in " ".join(told.summary["understood"])
    with pytest.raises(AskanceError, match="--task"):
        askance.cover(INPUTS, model=model, task="guess")
    found = askance.fuzz(INPUTS, model=model, out=tmp_path)
    assert len(found)
    assert askance.replay(tmp_path, model=model, task="Classify").still_fails == [True] * len(found)
    with pytest.raises(AskanceError, match="fuzzed with --task classify"):
        askance.replay(tmp_path, model=model, task="regress")
