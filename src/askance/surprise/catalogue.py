"""Every scorer, by the name that commands and saved files use."""

from askance.surprise.dsa import DSA
from askance.surprise.knn import KNN
from askance.surprise.lsa import LSA
from askance.surprise.mdsa import MDSA
from askance.surprise.mlsa import MLSA
from askance.surprise.scorer import Scorer

SCORERS: dict[str, type[Scorer]] = {"lsa": LSA, "mdsa": MDSA, "dsa": DSA, "mlsa": MLSA, "knn": KNN}
