"""AUROC of every signal on SQuAD dev, split by whether an article helped choose the defaults.

Usage: python benchmarks/held_out.py RUN_FOLDER
The run must be of the dev file; its stores are reused, so no model runs.
"""

import gzip
import json
import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import askance


def main(run: Path) -> None:
    summary = json.loads((run / "summary.json").read_text())
    articles = json.loads(gzip.decompress(Path(summary["inputs"]["source"]).read_bytes()))["data"]
    tuned_on = {q["id"] for a in articles[::2] for p in a["paragraphs"] for q in p["qas"]}
    stores = {
        "inputs": summary["inputs"]["store"],
        "reference": summary["reference"] and summary["reference"]["store"],
        "sample": summary["settings"]["sample"],
        "seed": summary["settings"]["seed"],
        "expert": [expert["store"] for expert in summary["experts"]],
    }
    print(f"{'signal':12} all    even (tuning)  odd (held out)")
    for name in summary["evaluation"]["signals"]:
        if name not in ("risk", "random"):
            scores = name if name in summary["settings"]["scores"] else None
            ranking = askance.rank(**stores, by=name, scores=scores)
            wrong, even = np.array(ranking.wrong), np.isin(ranking.ids, list(tuned_on))
            parts = [roc_auc_score(wrong[p], ranking.risk[p]) for p in (slice(None), even, ~even)]
            print(f"{name:12} {parts[0]:.3f}  {parts[1]:.3f}          {parts[2]:.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
