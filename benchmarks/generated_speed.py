"""An answer and five samples, against two plain batched calls of `generate`, in float32.

Usage: python benchmarks/generated_speed.py DATA_FOLDER
The plain calls get the same prompts, sorted by length, at the better of two batch sizes.
"""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import transformers
from generated_local import squad
from timing import best_times, report

import askance

TEMPLATE = "{context}\n\nQuestion: {question}\nAnswer:"
MODELS = {"google/flan-t5-small": 128, "HuggingFaceTB/SmolLM2-135M-Instruct": 16}


def plain(module: Any, tokenizer: Any, prompts: list[str], size: int) -> dict[str, str]:
    answers, ordered = {}, sorted(prompts, key=lambda prompt: len(tokenizer(prompt)["input_ids"]))
    for start in range(0, len(ordered), size):
        texts = part = ordered[start : start + size]
        if is_chat := not module.config.is_encoder_decoder:
            chats = [[{"role": "user", "content": text}] for text in part]
            texts = tokenizer.apply_chat_template(chats, tokenize=False, add_generation_prompt=True)
        side = "left" if is_chat else "right"
        batch = tokenizer(texts, padding=True, padding_side=side, return_tensors="pt")
        greedy = module.generate(**batch, max_new_tokens=64, do_sample=False)
        module.generate(**batch, max_new_tokens=64, do_sample=True, top_k=0, num_return_sequences=5)
        new = greedy[:, batch["input_ids"].shape[1] :] if is_chat else greedy
        said = tokenizer.batch_decode(new, skip_special_tokens=True)
        answers |= dict(zip(part, map(str.strip, said), strict=True))
    return answers


def compare(name: str, questions: list[dict[str, Any]]) -> None:
    module, tokenizer = askance.load_model(name), transformers.AutoTokenizer.from_pretrained(name)
    prompts, answers = {q["id"]: TEMPLATE.format(**q) for q in questions}, {}

    def ours() -> None:
        ranking = askance.rank(
            questions, model=(module, tokenizer), template=TEMPLATE, generations=5
        )
        answers["askance"] = dict(
            zip(map(prompts.get, ranking.ids), ranking.predictions or [], strict=True)
        )

    def theirs(size: int) -> None:
        answers["plain"] = plain(module, tokenizer, list(prompts.values()), size)

    times = best_times(1, askance=ours, four=partial(theirs, 4), sixteen=partial(theirs, 16))
    same = sum(answers["plain"][prompt] == said for prompt, said in answers["askance"].items())
    print(f"{name}: {same} of {len(prompts)} greedy answers are the same.", times)
    ratio = min(times["four"], times["sixteen"]) / times["askance"]
    report("  speed against two calls of generate", ratio, "×", "≥ 1.5", ratio >= 1.5)


if __name__ == "__main__":
    for name, count in MODELS.items():
        compare(name, squad(Path(sys.argv[1]) / "squad/dev-v1.1.json.gz", count))
