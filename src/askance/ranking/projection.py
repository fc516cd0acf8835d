"""The two-dimensional map of traces."""

import numpy as np

from askance.arrays import Array

MAX_MAP_POINTS = 5000
LEAST_MAP_POINTS = 10


def project(traces: Array, seed: int) -> Array:
    """Reduce traces to 50 dimensions by PCA, and then to 2 by t-SNE, as Kim and Yoo do."""
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE

    centred = traces - traces[0].astype(np.float64)
    if not centred.any():
        return np.zeros((len(traces), 2))
    centred /= np.abs(centred).max()
    reduced = PCA(min(50, *traces.shape), random_state=seed).fit_transform(centred)
    # Half the usual steps and a coarser tree: the clusters are the same, in a third of the time.
    tsne = TSNE(
        perplexity=min(30, (len(traces) - 1) / 3),
        max_iter=500,
        angle=0.7,
        init="pca" if reduced.shape[1] > 1 else "random",
        random_state=seed,
    )
    return np.asarray(tsne.fit_transform(reduced))
