"""Pictures, arrays and rows that differ only by resizing, compression or rounding."""

from collections.abc import Sequence

import numpy as np

from askance.arrays import Array, blocks, row_blocks, sample_rows, squared_norms
from askance.duplicates.candidates import SIGNATURE_WIDTH, Pairs, candidate_pairs
from askance.duplicates.texts import MOST_SIMILAR
from askance.facets.facet import Facet, Numbers

THUMBNAIL = 12
_BITS, _LEAST_SHARED, _WIDEST, _SAMPLED_ROWS, _PAIRS_AT_ONCE = 6, 0.3, 256, 2000, 4096
# How far two may differ: of a picture's own contrast, and of the spread of an array or a column.
_OF_CONTRAST, _OF_SPREAD = (0.1, 0.22), 0.01
_CHANCE_NEIGHBOURS = 1e-4
_JPEG_NOISE = 1.5  # of 255, which even a blank picture may gain


def near_pictures(thumbnails: Array) -> Pairs:
    """`thumbnails` is pictures × pixels × colours."""
    contrasts = np.concatenate(
        [np.sqrt(thumbnails[rows].var(axis=1).mean(axis=1)) for rows in row_blocks(thumbnails)]
    )
    vectors = thumbnails.reshape(len(thumbnails), -1)
    # Where all pictures are alike, as digits are, two must be closer to be one.
    share = np.clip(_usual_gap(vectors, contrasts + 5) / 3.5, *_OF_CONTRAST)
    return _near(vectors, share * contrasts + _JPEG_NOISE, contrasts + 5)


def _usual_gap(vectors: Array, scales: Array) -> float:
    """Return how far most vectors lie from their nearest, among a sample."""
    rows = sample_rows(len(vectors), _SAMPLED_ROWS, 0)
    some = vectors[rows].astype(np.float64)
    squares = squared_norms(some)[:, None] + squared_norms(some) - 2 * some @ some.T
    np.fill_diagonal(squares, squares.max())
    return float(np.median(np.sqrt(np.abs(squares.min(axis=1)) / some.shape[1]) / scales[rows]))


def near_arrays(arrays: Sequence[Array]) -> Pairs:
    """Pair the rows of these arrays, taken one after another. Wide ones are projected first."""
    width, generator = arrays[0][0].size, np.random.default_rng(0)
    # Each number goes to one of fewer sums with a random sign, which keeps distances.
    signs, places = generator.choice([-1.0, 1.0], width), generator.permutation(width)
    starts = np.unique(np.linspace(0, width, _WIDEST, endpoint=False).astype(int))
    vectors = np.concatenate(
        [
            np.add.reduceat(array[rows].reshape(-1, width)[:, places] * signs, starts, axis=1)
            for array in arrays
            for rows in row_blocks(array)
        ]
    )
    scaled = (vectors - vectors.mean(axis=0)) / np.maximum(vectors.std(axis=0), 1e-300)
    return _near_scaled(scaled, np.zeros(len(scaled), int))


def near_rows(columns: Sequence[Facet]) -> Pairs:
    """Pair rows whose words and whole numbers agree, and whose other numbers nearly do."""
    measured, exact = [], list[Sequence[object]]()
    for column in columns:
        if not isinstance(column, Numbers):
            exact.append([" ".join((cell or "").casefold().split()) for cell in column.values])
        elif ((values := np.nan_to_num(column.values)) == values.round()).all():
            exact.append(np.nan_to_num(column.values, nan=0.5).tolist())
        else:
            measured.append((values - values.mean()) / (values.std() or 1))
    codes, count = dict[tuple[object, ...], int](), len(columns[0].values)
    keys = [codes.setdefault(row, len(codes)) for row in zip(*exact, strict=True)] or [0] * count
    return _near_scaled(np.column_stack(measured or [np.zeros(count)]), np.array(keys))


def _near_scaled(scaled: Array, keys: Array) -> Pairs:
    """With few columns and many rows, some lie close by chance, so those must lie closer."""
    by_chance = (_CHANCE_NEIGHBOURS / np.bincount(keys)[keys]) ** (1 / scaled.shape[1]) / 2
    return _near(scaled, np.clip(by_chance, 1e-7, _OF_SPREAD), np.ones(len(keys)), keys)


def _near(vectors: Array, allowed: Array, scales: Array, keys: Array | None = None) -> Pairs:
    """Pair rows of one key whose root mean square difference is `allowed`."""
    signatures = _signatures(vectors)
    if keys is not None:
        signatures = signatures + (keys.astype(np.uint32) << _BITS)[:, None]
    # Among few columns, many rows share a direction; in the order of one, near ones still meet.
    order = np.argsort(vectors[:, 0], kind="stable")
    ends = order[np.array(candidate_pairs(signatures[order], _LEAST_SHARED))]
    first, second = np.sort(ends, axis=0)
    squares = [
        squared_norms(vectors[first[part]].astype(np.float64) - vectors[second[part]])
        for part in blocks(len(first), _PAIRS_AT_ONCE)
    ]
    gaps = np.sqrt(np.concatenate([np.empty(0), *squares]) / vectors.shape[1])
    is_near = gaps <= np.minimum(allowed[first], allowed[second])
    similarity = np.minimum(1 - gaps / scales[first], MOST_SIMILAR)
    return Pairs(first[is_near], second[is_near], similarity[is_near])


def _signatures(vectors: Array) -> Array:
    """Note on which side of many random planes each vector lies."""
    middle = vectors[sample_rows(len(vectors), _SAMPLED_ROWS, 0)].mean(axis=0, dtype=np.float64)
    shape = vectors.shape[1], SIGNATURE_WIDTH * _BITS
    planes = np.random.default_rng(0).standard_normal(shape, np.float32)
    signatures = np.empty((len(vectors), SIGNATURE_WIDTH), np.uint8)
    for rows in blocks(len(vectors), _PAIRS_AT_ONCE):
        sides = (vectors[rows] - middle).astype(np.float32) @ planes > 0
        signatures[rows] = sides.reshape(-1, SIGNATURE_WIDTH, _BITS) @ (1 << np.arange(_BITS))
    return signatures
