"""What plain accuracy hides, per class and per expert."""

from typing import Any

import numpy as np

from askance.arrays import Array
from askance.auditing.pooling import Panel
from askance.core.measures import calibration_error
from askance.core.summaries.audit import ClassExpertSummary, Reliability
from askance.wordnet.hierarchy import Hierarchy

_CALIBRATION_BINS = 15
_ENTROPY_BINS = 30
# A parent, a child or a sibling.
_NEAR_STEPS = 2


def class_statistics(panel: Panel, is_suspect: Array, k: int) -> dict[str, Array]:
    """Return each class's figures. Means are NaN for a class with no inputs."""

    def total(values: Any) -> Array:
        return np.bincount(panel.given, values, panel.class_count)

    counts = total(None)
    divisor = np.where(counts > 0, counts, np.nan)
    right = np.mean([o.top_classes[:, 0] == panel.given for o in panel.opinions], axis=0)
    return {
        "count": counts,
        "suspects": total(is_suspect).astype(int),
        "consensus_misses": total(panel.consensus_misses(k)).astype(int),
        "accuracy": total(right) / divisor,
        "entropy": total(panel.entropy) / divisor,
    }


def expert_statistics(panel: Panel, hierarchy: Hierarchy, k: int) -> list[ClassExpertSummary]:
    given, missed = panel.given, panel.consensus_misses(k)
    edges = np.linspace(0, np.log2(panel.class_count), _ENTROPY_BINS + 1)
    results: list[ClassExpertSummary] = []
    for opinion, weight in zip(panel.opinions, panel.weights.tolist(), strict=True):
        answers = opinion.top_classes[:, 0]
        wrong, confidence = answers != given, opinion.top_chances[:, 0].astype(float)
        steps = hierarchy.steps(given[wrong], answers[wrong])
        distances, entropy = steps[~np.isnan(steps)], np.minimum(opinion.entropy, edges[-1] * 0.999)
        results.append(
            {
                "name": opinion.name,
                "weight": weight,
                "top_answers_only": opinion.is_partial,
                "accuracy": float(1 - wrong.mean()),
                "top_k_accuracy": float(1 - opinion.misses(given, k).mean()),
                "near_accuracy": float(
                    1 - (wrong.sum() - (distances <= _NEAR_STEPS).sum()) / len(given)
                )
                if distances.size
                else None,
                "mistake_severity": float(distances.mean()) if distances.size else None,
                "calibration_error": calibration_error(confidence, ~wrong, _CALIBRATION_BINS),
                "reliability": _reliability(confidence, ~wrong),
                "entropy": {
                    "mean": float(opinion.entropy.mean()),
                    "edges": edges.tolist(),
                    "consensus_misses": np.histogram(entropy[missed], edges)[0].tolist(),
                    "others": np.histogram(entropy[~missed], edges)[0].tolist(),
                },
            }
        )
    return results


def _reliability(confidence: Array, right: Array) -> Reliability:
    bins = np.minimum(confidence * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    counts = np.bincount(bins)
    claimed, met = (np.bincount(bins, values)[counts > 0] for values in (confidence, right))
    counts = counts[counts > 0]
    return {
        "confidence": (claimed / counts).tolist(),
        "accuracy": (met / counts).tolist(),
        "count": counts.tolist(),
    }
