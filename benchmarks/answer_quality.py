"""Auditing SQuAD dev after a twentieth of its questions get a neighbouring question's answer.

Usage: python benchmarks/answer_quality.py DATA_FOLDER STORE...
The stores are the experts', as ranking.py leaves them. Each question keeps one answer.
"""

import gzip
import json
import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

import askance
from askance.core.text_metrics import judge_answer


def main(data: Path, stores: list[str]) -> None:
    articles = json.loads(gzip.decompress((data / "squad/dev-v1.1.json.gz").read_bytes()))["data"]
    generator, rows, planted = np.random.default_rng(0), [], []
    for paragraph in (paragraph for article in articles for paragraph in article["paragraphs"]):
        firsts = [entry["answers"][0]["text"] for entry in paragraph["qas"]]
        for entry, own in zip(paragraph["qas"], firsts, strict=True):
            others = [other for other in firsts if not judge_answer(other, [own])[1]]
            planted.append(bool(others) and generator.random() < 0.05)
            answer = str(generator.choice(others)) if planted[-1] else own
            rows.append(entry | {"context": paragraph["context"], "answers": [answer]})
    audit = askance.audit(rows, model=stores)
    scores = dict(zip(audit.ids, audit.scores, strict=True))
    said = [dict(zip(r.ids, r.predictions, strict=True)) for r in map(askance.rank, stores)]
    plain = [-sum(judge_answer(own[row["id"]], row["answers"])[1] for own in said) for row in rows]
    print(f"{sum(planted)} planted among {len(rows):,}. Average precision:")
    print(f"  askance {average_precision_score(planted, [scores[row['id']] for row in rows]):.3f}")
    print(f"  the experts' F1 with the answer {average_precision_score(planted, plain):.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
