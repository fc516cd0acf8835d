"""A new backend, task, modality or signal reaches every job, with no other code changed."""

import json
from pathlib import Path

import numpy as np
import pytest
import subjects
import torch
from seams.toys import Weights

import askance
from askance import AskanceError

POINTS = subjects.points(80)
MATRIX = np.random.default_rng(1).normal(size=(4, 3))
CLASSES = (POINTS @ MATRIX).argmax(axis=1)
STRANDS = ["".join(row) for row in np.random.default_rng(0).choice(list("ACGT"), (80, 13))]


def as_module(matrix):
    layer = torch.nn.Linear(*matrix.shape, bias=False)
    layer.weight.data = torch.tensor(matrix.T, dtype=torch.float32)
    return layer


def test_a_backend_ranks_as_pytorch_does_with_the_same_weights():
    options = {"reference": subjects.points(60, 1), "labels": np.roll(CLASSES, 1), "map_points": 0}
    toy = askance.rank(POINTS, model=Weights(MATRIX), out="run", **options)
    usual = askance.rank(POINTS, model=as_module(MATRIX), **options)
    assert (toy.ids, toy.predictions, toy.wrong) == (usual.ids, usual.predictions, usual.wrong)
    np.testing.assert_allclose(toy.risk, usual.risk, atol=1e-4)
    assert "linear, traced at the inputs" in Path("run/report.html").read_text()


def test_a_backend_fills_a_store_that_is_told_from_another_models():
    store = askance.trace(POINTS, model=Weights(MATRIX), out="store")
    assert store.predictions == list(map(str, CLASSES))
    assert len(askance.rank(POINTS, model=Weights(MATRIX), reference=store)) == 80
    with pytest.raises(AskanceError, match="another model"):
        askance.rank(POINTS, model=Weights(-MATRIX), reference=store)


@pytest.mark.parametrize("role", ["model", "encoder"])
def test_a_backend_finds_a_planted_label(role):
    surest, labels = (POINTS @ MATRIX).std(axis=1).argmax(), CLASSES.copy()
    labels[surest] = (POINTS @ MATRIX)[surest].argmin()
    assert askance.audit(POINTS, labels=labels, **{role: Weights(MATRIX)}).ids[0] == str(surest)


def test_a_backend_is_fuzzed_and_replayed(plain_pages):
    found = askance.fuzz(POINTS, model=Weights(MATRIX), radius=1, budget=2000, out="run")
    originals = np.array(found.originals, int)
    assert len(found) > 10
    assert ((found.inputs @ MATRIX).argmax(axis=1) != CLASSES[originals]).all()
    assert all(askance.replay("run", model=as_module(MATRIX)).still_fails)
    assert not any(askance.replay("run", model=Weights(0 * MATRIX)).still_fails)


def test_a_task_is_ranked_judged_learned_from_and_exported():
    values = POINTS.sum(axis=1)
    noisy = np.round(values + np.random.default_rng(0).normal(0, 0.2, 80)).astype(int)
    model = askance.Model(as_module(np.ones((4, 1))), task="count")
    ranking = askance.rank(POINTS, model=model, labels=noisy, map_points=0, out="run")
    rows = np.array(ranking.ids, int)
    assert ranking.wrong == (np.round(values) != noisy)[rows].tolist()
    np.testing.assert_allclose(ranking.risk, np.abs(values - np.round(values))[rows], atol=1e-5)
    assert ranking.summary["evaluation"]["signals"]["doubt"]["auroc"] > 0.7
    assert "<b>Count:</b>" in Path("run/report.html").read_text()
    assert "The right count" in Path("run/review.html").read_text()
    assert "TextArea" in askance.export("run").config
    learned = askance.rank(POINTS, model=model, labelled=dict(enumerate(noisy.tolist())))
    assert learned.summary["settings"]["by"] == "learned"


def test_a_task_is_fuzzed_by_its_own_oracle():
    model = Weights(np.ones((4, 1)), "count")
    found = askance.fuzz(POINTS[:10], model=model, radius=0.5, budget=2000, out="run")
    moved = found.inputs.sum(axis=1) - POINTS[np.array(found.originals, int)].sum(axis=1)
    assert len(found) > 5
    assert (np.abs(moved) >= 1).all()
    assert "the model gives another prediction" in Path("run/report.html").read_text()


@pytest.fixture
def strands():
    labels = ["weak" if 2 * (s.count("A") + s.count("T")) > len(s) else "strong" for s in STRANDS]
    planted = int(np.argmax([s.count("A") + s.count("T") for s in STRANDS]))
    labels[planted] = "strong"
    rows = [{"strand": s, "label": label} for s, label in zip(STRANDS, labels, strict=True)]
    return subjects.write_csv(Path("dna.csv"), rows), planted


def test_a_modality_is_ranked_rechecked_stored_and_shown(strands):
    path, planted = strands
    weights = np.array([[1, 0], [0, 1], [0, 1], [1, 0]])
    model = askance.Model(as_module(weights), classes=["weak", "strong"])
    store = askance.trace(path, model=model, recheck=True, out="store")
    ranking = askance.rank(store, select=3, map_points=0, out="run")
    assert ranking.summary["settings"]["recheck"]
    assert ranking.ids[ranking.wrong.index(True)] == str(planted)
    assert ranking.selected["dna"] == [STRANDS[int(name)] for name in ranking.selected["id"]]
    page = Path("run/report.html").read_text()
    assert "Ranked 80 strands" in page
    assert STRANDS[int(ranking.ids[0])] in page


def test_a_modality_is_audited_and_corrected_even_after_sorting(strands, plain_pages):
    path, planted = strands
    assert askance.audit(path, out="run").ids[0] == str(planted)
    task = askance.export("run").tasks[0]["data"]
    decision = {"id": task["askance_id"], "label": "weak", "fingerprint": task["fingerprint"]}
    Path("decided.json").write_text(json.dumps({"format_version": 1, "decisions": [decision]}))
    rows = sorted(subjects.read_csv(path), key=lambda row: row["strand"])
    copy = askance.apply(
        subjects.write_csv(path, rows), decisions="decided.json", out="mended"
    ).data
    changed = [new for old, new in zip(rows, subjects.read_csv(copy), strict=True) if old != new]
    assert changed == [{"strand": STRANDS[planted], "label": "weak"}]


def test_a_modality_without_a_domain_is_refused_by_name(strands):
    with pytest.raises(AskanceError, match="cannot mutate strands"):
        askance.fuzz(strands[0], model=Weights(MATRIX))


def test_a_signal_orders_is_evaluated_is_explained_and_is_learned_from():
    sizes = np.linalg.norm(POINTS, axis=1)
    labels = np.where(sizes > np.median(sizes), (CLASSES + 1) % 3, CLASSES)
    options = {"model": Weights(MATRIX), "map_points": 0}
    ranking = askance.rank(POINTS, labels=labels, by="size", out="run", **options)
    assert ranking.ids == list(map(str, np.argsort(-sizes)))
    assert ranking.summary["evaluation"]["signals"]["size"]["auroc"] == 1
    assert "by the length of the trace (size)" in Path("run/report.html").read_text()
    learned = askance.rank(POINTS, labelled=dict(enumerate(labels.tolist())), **options)
    assert "size" in learned.summary["labelled"]["learning"]["signals"]
