"""`askance.trace` beside the model's own forward passes, on inputs that are already tokenised.

Usage: python benchmarks/tracing.py SQUAD_FILE [QUESTIONS]
"""

import sys
from tempfile import TemporaryDirectory

import torch
from timing import best_times, report
from transformers import AutoTokenizer

import askance

MODEL = "distilbert/distilbert-base-cased-distilled-squad"


def main(squad: str, questions: int = 300) -> None:
    module, tokenizer = askance.load_model(MODEL), AutoTokenizer.from_pretrained(MODEL)

    def trace() -> None:
        with TemporaryDirectory() as folder:
            askance.trace(squad, model=(module, tokenizer), sample=questions, out=folder)

    # The bare passes get the very batches that askance made, sorted by length.
    batches = []
    with module.register_forward_pre_hook(lambda _, __, k: batches.append(k), with_kwargs=True):
        trace()
    del batches[0]  # askance's trial pass, which is its own cost

    @torch.inference_mode()
    def forward() -> None:
        for batch in batches:
            module(**batch)

    times = best_times(2, trace=trace, forward=forward)
    print(f"{questions} questions: trace {times['trace']:.1f} s; forward {times['forward']:.1f} s")
    ratio = times["trace"] / times["forward"]
    report("Tracing, file to store: time against forward passes", ratio, "×", "≤ 1.1", ratio <= 1.1)


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
