"""Blocks, mapped files, devices and the approximate mode change no result, or say by how much."""

import numpy as np
import pytest
import subjects
import torch
from scipy.stats import spearmanr

import askance
from askance import arrays, scratch
from askance.jobs.rank import scoring
from askance.surprise import approximate, kernel, on_device
from askance.surprise.search import Search

NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
SEARCHING = [askance.LSA, askance.DSA, askance.KNN]


def clustered(count, seed):
    generator, centres = (
        np.random.default_rng(seed),
        np.random.default_rng(0).normal(size=(200, 24)),
    )
    noise = generator.normal(size=(count, 24)) * generator.uniform(0.1, 0.6, (count, 1))
    return (centres[generator.integers(200, size=count)] + noise).astype(np.float32)


def in_tiny_blocks(monkeypatch):
    monkeypatch.setattr(arrays, "_BLOCK_NUMBERS", 130)
    monkeypatch.setattr(scratch, "_MOST_BYTES_IN_MEMORY", 0)
    monkeypatch.setattr(scoring, "_CHUNK_ROWS", 37)
    monkeypatch.setattr(kernel, "_TILE_POINTS", 29)
    monkeypatch.setattr(kernel, "_TILE_QUERIES", 11)


def test_a_ranking_does_not_depend_on_block_size(monkeypatch, tmp_path):
    np.save(tmp_path / "known", subjects.points(500, 1))
    options = {"reference": tmp_path / "known.npy", "scores": "lsa,mdsa,dsa,mlsa,knn"}
    options |= {"inputs": subjects.points(150), "model": subjects.perceptron(), "layer": "0:input"}
    whole = askance.rank(**options)
    in_tiny_blocks(monkeypatch)
    cut = askance.rank(batch_size=7, **options)
    assert cut.ids == whole.ids
    for name, scores in whole.scores.items():
        np.testing.assert_allclose(cut.scores[name], scores, 1e-4)


def test_an_audit_does_not_depend_on_block_size(monkeypatch):
    probs, labels, _ = subjects.noisy_predictions()
    whole = askance.audit(predictions=probs, labels=labels)
    in_tiny_blocks(monkeypatch)
    cut = askance.audit(predictions=probs, labels=labels)
    assert (cut.ids, cut.kinds) == (whole.ids, whole.kinds)
    np.testing.assert_allclose(cut.scores, whole.scores, 1e-5)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NO_GPU)])
@pytest.mark.parametrize("kind", SEARCHING)
def test_the_device_kernel_agrees_and_shrinks_its_tiles(kind, device, monkeypatch):
    scorer = kind().fit(clustered(900, 1) + 50, np.arange(900) % 2)
    queries, classes = clustered(70, 2) + 50, np.arange(70) % 2
    search, tiles = Search(), on_device.OnDevice._tiles
    search._exact = on_device.OnDevice(device)

    def cramped(self, *arguments):
        if self._tile_points > 200:
            raise torch.OutOfMemoryError
        return tiles(self, *arguments)

    monkeypatch.setattr(on_device.OnDevice, "_tiles", cramped)
    scores = scorer.score_with(search, queries, classes)
    np.testing.assert_allclose(scores, scorer.score(queries, classes), 1e-5)
    assert search._exact._tile_points == 128


@pytest.mark.parametrize("kind", SEARCHING)
def test_the_approximate_mode_is_close_and_knows_how_close(kind):
    scorer = kind().fit(clustered(12_000, 1), np.arange(12_000) % 2)
    queries, classes = clustered(1400, 2), np.arange(1400) % 2
    exact, rough = (scorer.score(queries, classes, approximate=a) for a in (False, True))
    assert not np.array_equal(rough, exact)
    assert spearmanr(rough, exact).statistic > 0.97
    assert scorer.approximation_["spearman"] == pytest.approx(spearmanr(rough, exact)[0], abs=0.02)


def test_approximate_dsa_finds_a_far_class_without_a_full_pass(monkeypatch):
    classes, own = np.arange(12_000) % 2, np.arange(1400) % 2
    scorer = askance.DSA().fit(clustered(12_000, 1) + 3 * classes[:, None], classes)
    queries, in_full, closest = clustered(1400, 2) + 3 * own[:, None], [], kernel.Passes.closest
    exact = scorer.score(queries, own)

    def counted(self, points, queries, *rest):
        in_full.append(len(queries))
        return closest(self, points, queries, *rest)

    monkeypatch.setattr(kernel.Passes, "closest", counted)
    rough = scorer.score_with(Search(approximate=True), queries, own)
    assert sum(in_full) < len(queries) / 10
    assert spearmanr(rough, exact).statistic > 0.97


def test_a_poor_approximation_shows_in_the_report(tmp_path):
    known, queries = np.split(np.random.default_rng(0).normal(size=(6600, 200)), [6000])
    ranking = askance.rank(queries, reference=known, approximate=True, map_points=0, out=tmp_path)
    spearman = ranking.summary["approximation"]["neighbours"]["spearman"]
    assert spearman < 0.95
    assert f"{spearman:.3f}" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("kind", SEARCHING)
def test_the_cells_are_built_once_and_are_saved_with_the_scorer(kind, monkeypatch, tmp_path):
    built, cut = [], approximate._cut_into_cells
    monkeypatch.setattr(approximate, "_cut_into_cells", lambda p: built.append(len(p)) or cut(p))
    queries = clustered(1400, 2), np.arange(1400) % 2
    scorer = kind().fit(clustered(10_400, 1), np.arange(10_400) % 2)
    first = scorer.score(*queries, approximate=True)
    assert built[:2] == [5200, 5200]
    built.clear()
    scorer.save(tmp_path / "scorer.npz")
    for again in (scorer, askance.load_scorer(tmp_path / "scorer.npz")):
        np.testing.assert_allclose(again.score(*queries, approximate=True), first, 1e-6)
    assert not built
    scorer.fit(clustered(10_400, 3), np.arange(10_400) % 2).score(*queries, approximate=True)
    assert built
    assert scorer.approximation_["spearman"] > 0.95
