"""`askance.trace`, from file to store, against the time spent in the model's own forward passes.

Usage: python benchmarks/tracing.py SQUAD_FILE [QUESTIONS]
Both are timed in the same pass, so a change in the machine's speed affects them alike.
"""

import sys
from tempfile import TemporaryDirectory
from time import perf_counter

from timing import report
from transformers import AutoTokenizer

import askance

MODEL = "distilbert/distilbert-base-cased-distilled-squad"


def main(squad: str, questions: int = 400) -> None:
    module, tokenizer = askance.load_model(MODEL), AutoTokenizer.from_pretrained(MODEL)
    starts, ends, trace = [], [], askance.trace
    module.register_forward_pre_hook(lambda *_: starts.append(perf_counter()))
    module.register_forward_hook(lambda *_: ends.append(perf_counter()))
    with TemporaryDirectory() as folder:
        started = perf_counter()
        trace(squad, model=(module, tokenizer), sample=questions, out=folder)
        whole = perf_counter() - started
    forward = sum(ends[1:]) - sum(starts[1:])  # the first is askance's trial pass, its own cost
    print(f"{questions} questions: trace {whole:.1f} s; forward passes {forward:.1f} s")
    ratio = whole / forward
    report("Tracing, file to store: time against forward passes", ratio, "×", "≤ 1.1", ratio <= 1.1)


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
