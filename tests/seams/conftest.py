import pytest

from askance.backends.catalogue import BACKENDS
from askance.modalities.catalogue import MODALITIES
from askance.ranking.signals.catalogue import SIGNALS
from askance.tasks.catalogue import TASKS


@pytest.fixture(autouse=True)
def with_toys(monkeypatch, tmp_path):
    """Gives each catalogue the one line that lists its toy."""
    monkeypatch.setattr(BACKENDS, "homes", {"linear": "seams.toys:Linear", **BACKENDS.homes})
    monkeypatch.setitem(TASKS.homes, "count", "seams.toys:COUNT")
    monkeypatch.setattr(MODALITIES, "homes", {"dna": "seams.toys:DNA", **MODALITIES.homes})
    monkeypatch.setitem(SIGNALS.homes, "size", "seams.toys:SIZE")
    monkeypatch.chdir(tmp_path)
