"""Tracing DistilBERT on SQuAD, beside a plain transformers loop; and on Ray, beside local.

Usage: python benchmarks/tracing.py SQUAD_FILE [plain] [ray]
Ray asks cloud metadata addresses as it starts, so `ray` runs only where loopback is all there is:
HF_HUB_OFFLINE=1 unshare -rn sh -c 'ip link set lo up && python benchmarks/tracing.py FILE ray'
"""

import gzip
import json
import socket
import sys
from functools import partial
from operator import ne
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from timing import best_times, report
from transformers import AutoTokenizer

import askance

MODEL = "distilbert/distilbert-base-cased-distilled-squad"
BATCH, BATCHES, RAY_QUESTIONS = 32, 16, 4000


def questions(path: Path) -> list[dict[str, Any]]:
    """Evenly spaced batches of the file, each whole, so that their padding is the file's."""
    articles = json.loads(gzip.decompress(path.read_bytes()))["data"]
    rows = [
        q | {"context": p["context"]} for a in articles for p in a["paragraphs"] for q in p["qas"]
    ]
    starts = (BATCH * (n * (len(rows) // BATCH) // BATCHES) for n in range(BATCHES))
    return [row for start in starts for row in rows[start : start + BATCH]]


def plain(path: Path) -> None:
    module, tokenizer = askance.load_model(MODEL), AutoTokenizer.from_pretrained(MODEL)
    rows, stores = questions(path), {}

    @torch.inference_mode()
    def loop() -> None:
        for batch in (rows[start : start + BATCH] for start in range(0, len(rows), BATCH)):
            pairs = [(row["question"], row["context"]) for row in batch]
            cut = {"truncation": "only_second", "max_length": 384}
            module(
                **tokenizer(pairs, padding=True, return_tensors="pt", **cut)
            ).start_logits.argmax(1)

    def trace(name: str, precision: str, recheck: bool = False) -> None:
        stores[name] = askance.trace(
            rows, model=(module, tokenizer), precision=precision, recheck=recheck, out=work / name
        )

    with TemporaryDirectory() as folder:
        work = Path(folder)
        runs = {name: partial(trace, name, name) for name in ("float32", "auto", "bfloat16")}
        rechecked = partial(trace, "rechecked", "bfloat16", True)
        times = best_times(1, loop=loop, **runs, rechecked=rechecked)
        with torch.backends.mkldnn.flags(enabled=False, allow_tf32=None):
            trace("unchanged", "float32")  # with PyTorch's own products
        evaluations = {name: askance.rank(work / name).summary["evaluation"] for name in runs}
    print("Questions a second: " + ", ".join(f"{n} {len(rows) / t:.1f}" for n, t in times.items()))
    print(*stores["auto"].summary["notes"])
    for name, target in (("float32", 2), ("auto", 4.5), ("bfloat16", 4.5)):
        gain = times["loop"] / times[name]
        report(f"{name}: speed against the plain loop", gain, "×", f"≥ {target}", gain >= target)
    changed = sum(map(ne, stores["float32"].predictions, stores["unchanged"].predictions))
    report("float32: answers that the quicker products change", changed, "", "0", changed == 0)
    cost = times["rechecked"] / times["bfloat16"]
    report("With rechecks: time against one pass", cost, "×", "≤ 3", cost <= 3)
    exact, rough = evaluations["float32"], evaluations["auto"]
    gap = abs(exact["exact_match"] - rough["exact_match"])
    report("auto: change in exact match", gap, "", "≤ 0.5", gap <= 0.5)
    gap = abs(exact["signals"]["risk"]["auroc"] - rough["signals"]["risk"]["auroc"])
    report("auto: change in AUROC", gap, "", "≤ 0.005", gap <= 0.005)


def ray(path: Path) -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        print("Ray is skipped, as there is a network besides loopback; see the usage.")
        return
    answers = {}

    def trace(engine: str) -> None:
        with TemporaryDirectory() as out:
            store = askance.trace(path, model=MODEL, sample=RAY_QUESTIONS, engine=engine, out=out)
            answers[engine] = store.predictions

    times = best_times(1, local=partial(trace, "local"), ray=partial(trace, "ray"))
    assert answers["ray"] == answers["local"]
    print(f"{RAY_QUESTIONS:,} questions: local {times['local']:.0f} s, Ray {times['ray']:.0f} s")
    ratio = times["ray"] / times["local"]
    report("Ray, start-up included: time against local", ratio, "×", "≤ 1.3", ratio <= 1.3)


if __name__ == "__main__":
    benchmarks = {"plain": plain, "ray": ray}
    for name in sys.argv[2:] or benchmarks:
        benchmarks[name](Path(sys.argv[1]))
