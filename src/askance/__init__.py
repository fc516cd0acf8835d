"""Find where a model, its labels and its tests are wrong.

Only the names in `__all__` are public. Each is imported on first use, so that `--help` and work
on saved arrays never wait for torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from askance.backends.model import Model as Model
    from askance.backends.pytorch.loading.loading import load_model as load_model
    from askance.backends.pytorch.model import Batch as Batch
    from askance.core.measures import apfd as apfd
    from askance.errors import AskanceError as AskanceError
    from askance.jobs.apply import Correction as Correction
    from askance.jobs.apply import apply as apply
    from askance.jobs.audit.job import Audit as Audit
    from askance.jobs.audit.job import audit as audit
    from askance.jobs.demo.job import Demo as Demo
    from askance.jobs.demo.job import demo as demo
    from askance.jobs.export import Export as Export
    from askance.jobs.export import export as export
    from askance.jobs.fuzz.cover import Coverage as Coverage
    from askance.jobs.fuzz.cover import cover as cover
    from askance.jobs.fuzz.job import Fuzzing as Fuzzing
    from askance.jobs.fuzz.job import fuzz as fuzz
    from askance.jobs.fuzz.replay import Replay as Replay
    from askance.jobs.fuzz.replay import replay as replay
    from askance.jobs.rank.job import Ranking as Ranking
    from askance.jobs.rank.job import rank as rank
    from askance.jobs.report import Report as Report
    from askance.jobs.report import report as report
    from askance.jobs.taxonomy import Taxonomy as Taxonomy
    from askance.jobs.taxonomy import taxonomy as taxonomy
    from askance.jobs.trace import TraceStore as TraceStore
    from askance.jobs.trace import trace as trace
    from askance.surprise.buckets import coverage_order as coverage_order
    from askance.surprise.buckets import surprise_coverage as surprise_coverage
    from askance.surprise.dsa import DSA as DSA
    from askance.surprise.knn import KNN as KNN
    from askance.surprise.loading import load_scorer as load_scorer
    from askance.surprise.lsa import LSA as LSA
    from askance.surprise.mdsa import MDSA as MDSA
    from askance.surprise.mlsa import MLSA as MLSA

__version__ = "0.1.0"

_HOMES = {
    "AskanceError": "errors",
    "Audit": "jobs.audit.job",
    "Batch": "backends.pytorch.model",
    "Correction": "jobs.apply",
    "Coverage": "jobs.fuzz.cover",
    "DSA": "surprise.dsa",
    "Demo": "jobs.demo.job",
    "Export": "jobs.export",
    "Fuzzing": "jobs.fuzz.job",
    "KNN": "surprise.knn",
    "LSA": "surprise.lsa",
    "MDSA": "surprise.mdsa",
    "MLSA": "surprise.mlsa",
    "Model": "backends.model",
    "Ranking": "jobs.rank.job",
    "Replay": "jobs.fuzz.replay",
    "Report": "jobs.report",
    "Taxonomy": "jobs.taxonomy",
    "TraceStore": "jobs.trace",
    "apfd": "core.measures",
    "apply": "jobs.apply",
    "audit": "jobs.audit.job",
    "cover": "jobs.fuzz.cover",
    "coverage_order": "surprise.buckets",
    "demo": "jobs.demo.job",
    "export": "jobs.export",
    "fuzz": "jobs.fuzz.job",
    "load_model": "backends.pytorch.loading.loading",
    "load_scorer": "surprise.loading",
    "rank": "jobs.rank.job",
    "replay": "jobs.fuzz.replay",
    "report": "jobs.report",
    "surprise_coverage": "surprise.buckets",
    "taxonomy": "jobs.taxonomy",
    "trace": "jobs.trace",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'askance' has no attribute {name!r}")
    return getattr(import_module(f"askance.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
