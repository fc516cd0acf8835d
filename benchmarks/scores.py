"""LSA, KNN and DSA beside SciPy, the bare matrix product, faiss and dnn-tip.

Usage: python benchmarks/scores.py [lsa] [knn] [dsa]
"""

import io
import sys
from contextlib import redirect_stderr

import numpy as np
from synthetic import traces
from timing import best_times, in_fresh_process, peak_bytes, report

import askance

REFERENCES, QUERIES, WIDTH = 87_599, 10_570, 768  # SQuAD's training and dev sets
SCIPY_QUERIES = 64


def lsa_peak() -> int:
    reference, queries = traces(REFERENCES, WIDTH, 1), traces(QUERIES, WIDTH, 2)
    askance.LSA().fit(reference).score(queries)
    return peak_bytes()


def lsa() -> None:
    from scipy.stats import gaussian_kde

    peak = in_fresh_process(lsa_peak) / 1e9
    reference, queries = traces(REFERENCES, WIDTH, 1), traces(QUERIES, WIDTH, 2)
    scorer, tile = askance.LSA(), np.ones((QUERIES, 4096), np.float32)

    def product() -> None:
        for start in range(0, REFERENCES, 4096):
            block = reference[start : start + 4096]
            out = tile.ravel()[: QUERIES * len(block)].reshape(QUERIES, -1)
            np.matmul(queries, block.T, out=out)

    times = best_times(
        3, fit=lambda: scorer.fit(reference), score=lambda: scorer.score(queries), product=product
    )
    # SciPy whitens the reference in every call, so its time is a fixed part plus one per query.
    built, answers = [], []
    few = queries[: SCIPY_QUERIES + 1].T.astype(np.float64)
    times |= best_times(1, kde=lambda: built.append(gaussian_kde(reference.T.astype(np.float64))))
    times |= best_times(
        2, one=lambda: built[0].logpdf(few[:, :1]), few=lambda: answers.append(built[0].logpdf(few))
    )
    each = (times["few"] - times["one"]) / SCIPY_QUERIES
    scipy = times["kde"] + times["one"] + each * (QUERIES - 1)
    print(
        f"LSA: fit {times['fit']:.2f} s, score {times['score']:.2f} s; "
        f"product {times['product']:.2f} s; SciPy {scipy:.0f} s, extrapolated"
    )
    gain, ratio = scipy / (times["fit"] + times["score"]), times["score"] / times["product"]
    error = np.abs(scorer.score(queries[: SCIPY_QUERIES + 1]) + answers[0]).max()
    report("LSA, fit and score: speed against gaussian_kde", gain, "×", "≥ 50", gain >= 50)
    report("LSA, score: time against the float32 product", ratio, "×", "≤ 1.25", ratio <= 1.25)
    report("LSA: peak memory, inputs included", peak, "GB", "< 1.5", peak < 1.5)
    report("LSA: largest difference from gaussian_kde", error, "", "≤ 1e-3", error <= 1e-3)


def knn() -> None:
    import faiss

    reference, queries = traces(REFERENCES, WIDTH, 1), traces(QUERIES, WIDTH, 2)
    scores = {}

    def flat_index() -> None:
        known, asked = reference.copy(), queries.copy()
        faiss.normalize_L2(known)
        faiss.normalize_L2(asked)
        index = faiss.IndexFlatL2(WIDTH)
        index.add(known)
        scores["faiss"] = np.sqrt(index.search(asked, 10)[0]).mean(axis=1)

    def ours() -> None:
        scores["askance"] = askance.KNN().fit(reference).score(queries)

    times = best_times(2, askance=ours, faiss=flat_index)
    np.testing.assert_allclose(scores["askance"], scores["faiss"], atol=1e-4)
    print(f"KNN: {times['askance']:.2f} s; faiss {times['faiss']:.2f} s")
    gain = times["faiss"] / times["askance"]
    report("KNN, fit and score: speed against faiss's flat index", gain, "×", "> 1", gain > 1)


def dsa() -> None:
    from dnn_tip.surprise import DSA

    reference, queries = traces(20_000, 256, 1), traces(1000, 256, 2)
    classes, predicted = np.arange(20_000) % 10, np.arange(1000) % 10
    scores = {}

    def ours() -> None:
        scores["askance"] = askance.DSA().fit(reference, classes).score(queries, predicted)

    def theirs() -> None:
        with redirect_stderr(io.StringIO()):  # its progress bar
            scores["tip"] = DSA(reference, classes)(queries, predicted)

    times = best_times(3, askance=ours, tip=theirs)
    np.testing.assert_allclose(scores["askance"], scores["tip"], rtol=1e-4)
    print(f"DSA: {times['askance']:.3f} s; dnn-tip {times['tip']:.2f} s")
    gain = times["tip"] / times["askance"]
    report("DSA, fit and score: speed against dnn-tip", gain, "×", "≥ 100", gain >= 100)


if __name__ == "__main__":
    benchmarks = {"lsa": lsa, "knn": knn, "dsa": dsa}
    for name in sys.argv[1:] or benchmarks:
        benchmarks[name]()
