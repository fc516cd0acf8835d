"""Running a generative model on batches of questions, for its answers and traces."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from askance.arrays import Array, Arrays, blocks, joined
from askance.backends.backend import Preparation
from askance.backends.prompts import plan_in_words, prompts_digest, sample_seed
from askance.backends.pytorch.feeding.placement import device_of
from askance.backends.pytorch.generating.decoding import Writing, Written, write
from askance.backends.pytorch.generating.prompter import Prompter
from askance.backends.pytorch.loading.hub import quietly
from askance.backends.pytorch.traces.hooks import Tap, find_tap, watching
from askance.backends.pytorch.traces.pooling import POOLINGS, Passed, parse_poolings, suits
from askance.backends.running import PlannedBatch
from askance.core.inputs import Inputs
from askance.core.models import Form, ModelSettings, Sampling
from askance.core.outputs import RECORDS, Generation, as_records
from askance.devices import is_out_of_memory
from askance.digests import digest_of
from askance.errors import AskanceError

# docs/results.md shows what each further sample adds, beside log-probabilities.
_USUAL = Sampling(generations=4, max_tokens=64, seed=0)
_USUAL_POOLING = "context-mean"
# Writing is bound by reading the weights, so it wants larger batches than a classifier does.
_BATCH_TOKENS, _BATCH_PROMPTS, _COUNTED_AT_ONCE = 3072, 32, 1024


class Generator:
    """Runs one model. Use `run` inside `evaluating`."""

    def __init__(self, module: Any, prompter: Prompter, settings: ModelSettings) -> None:
        self._module, self._prompter, self._settings = module, prompter, settings
        self._sampling = settings.sampling(_USUAL)
        self._room = prompter.room(self._sampling["max_tokens"])
        if self._room < 1:
            raise AskanceError(
                f"--max-tokens is {self._sampling['max_tokens']:,}, but this model holds only "
                f"{prompter.limit:,} tokens, with its prompt; lower it."
            )
        self.tap = None if settings.outputs_only else self._find_tap()
        self.poolings = parse_poolings(settings.pool or _USUAL_POOLING, Form.TEXTS)
        if unfit := [pooling for pooling in self.poolings if not _suits_answers(pooling)]:
            raise AskanceError(
                f"--pool {unfit[0]} does not suit the steps of an answer; choose first-token, "
                "last-token or context-mean."
            )

    def plan(self, name: str, inputs: Inputs) -> str:
        return plan_in_words(name, inputs, self._prompter.wording, self._sampling)

    def preparation(self, inputs: Inputs) -> Preparation:
        prompter = self._prompter
        declared = self._module.generation_config.to_diff_dict()
        parts = [
            prompts_digest(inputs, prompter.wording),
            prompter.tokens(prompter.prompts(inputs, np.array([0, len(inputs) - 1]))),
            sorted(item for item in declared.items() if not item[0].startswith(("_", "transf"))),
        ]
        pooling = None if self._settings.pool is None else ",".join(self.poolings)
        return Preparation(digest_of(parts), pooling, sampling=self._sampling)

    def batches(self, inputs: Inputs, rows: Array, scale: int) -> list[PlannedBatch]:
        """Group prompts of similar length, the longest first."""
        sizes = [
            max(len(tokens), 1)
            for part in blocks(len(rows), _COUNTED_AT_ONCE)
            for tokens in self._prompter.tokens(self._prompter.prompts(inputs, rows[part]))
        ]
        order, batches, start = np.argsort(np.negative(sizes), kind="stable"), [], 0
        while start < len(order):
            fitting = scale * min(_BATCH_PROMPTS, _BATCH_TOKENS // sizes[order[start]])
            batch = order[start : start + (self._settings.batch_size or max(1, fitting))]
            work = sum(min(sizes[place], self._room) + 100 for place in batch)
            batches.append(PlannedBatch(rows[batch], work))
            start += len(batch)
        return batches

    def run(self, inputs: Inputs, batches: Iterable[Array]) -> Iterator[Arrays]:
        return (self._answer(self._prompter.prompts(inputs, rows)) for rows in batches)

    def _answer(self, prompts: list[str]) -> Arrays:
        """Answer a batch, in halves if memory runs out."""
        try:
            return self._answer_at_once(prompts)
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            if len(prompts) == 1:
                raise AskanceError(
                    "Memory ran out on a single question; free some, lower --generations, or try "
                    "another --device."
                ) from error
        half = len(prompts) // 2
        return joined([self._answer(prompts[:half]), self._answer(prompts[half:])])

    def _answer_at_once(self, prompts: list[str]) -> Arrays:
        rows = self._prompter.tokens(prompts)
        faults = list(map(self._fault, rows))
        # A prompt that cannot be run still needs a row, so one token stands in for it.
        rows = [[0] if fault else row for row, fault in zip(rows, faults, strict=True)]
        written = self._write(rows, prompts)
        records = [
            Generation(answer=None, failure=fault) if fault else self._record(answers)
            for answers, fault in zip(written, faults, strict=True)
        ]
        arrays = {RECORDS: as_records(records)}
        if self.tap is not None:
            arrays["traces"] = np.stack([self._trace(answers) for answers in written])
        return arrays

    def _fault(self, tokens: list[int]) -> str | None:
        if len(tokens) > self._room:
            return (
                f"its prompt is longer than the {self._room:,} tokens that the model has room for"
            )
        return None if tokens else "its prompt is empty"

    def _write(self, rows: list[list[int]], prompts: list[str]) -> list[Written]:
        side = "right" if self._prompter.has_encoder else "left"
        tokens = [torch.tensor(row, device=device_of(self._module)) for row in rows]
        filler = self._prompter.tokenizer.pad_token_id or self._prompter.tokenizer.eos_token_id
        ids = pad_sequence(tokens, True, filler or 0, side)
        mask = pad_sequence(list(map(torch.ones_like, tokens)), True, 0, side)
        latest: list[Tensor] = []

        def keep(activations: Tensor) -> None:
            latest[:] = [activations]

        def seen() -> Tensor:
            if self.tap is None or not latest or latest[0].ndim != 3:
                raise self._untraceable()
            return latest.pop()[:, -1]

        draws = torch.from_numpy(np.array(list(map(self._draws, prompts)), np.float32))
        writing = Writing(draws, self._prompter.is_complete, None if self.tap is None else seen)
        with ExitStack() as stack:
            stack.enter_context(quietly())
            if self.tap is not None:
                stack.enter_context(watching(self.tap, keep))
            return write(self._module, ids, mask, writing)

    def _draws(self, prompt: str) -> Array:
        count, steps = self._sampling["generations"], self._sampling["max_tokens"]
        generator = np.random.default_rng(sample_seed(self._sampling["seed"], prompt, 0))
        return 1 - generator.random((count, steps))  # never 0, which would pick any first token

    def _record(self, written: Written) -> Generation:
        answer, *samples = map(self._prompter.text, written.tokens)
        return {
            "answer": answer,
            "samples": samples,
            "logprobs": [round(logprob, 6) for logprob in written.logprobs],
            "entropy": round(float(np.mean(written.entropies)), 6),
            "is_cut": written.is_cut,
        }

    def _trace(self, written: Written) -> Array:
        passed = Passed(torch.stack(written.activations).numpy()[None])
        pooled = [POOLINGS[name](passed)[0] for name in self.poolings]
        return np.concatenate(pooled).astype(np.float32)

    def _find_tap(self) -> Tap:
        """Find the layer that was asked for, or else what the head over the vocabulary reads."""
        if self._settings.layer is not None:
            return find_tap(self._module, str(self._settings.layer))
        head = self._module.get_output_embeddings()
        path = next(path for path, layer in self._module.named_modules() if layer is head)
        return Tap(path, head, reads_input=True)

    def _untraceable(self) -> AskanceError:
        return AskanceError(
            f"{self.tap and self.tap.name!r} gives no vector at each step of an answer; choose a "
            "--layer of the model's decoder."
        )


def _suits_answers(pooling: str) -> bool:
    return suits(pooling, 3) and not suits(pooling, 4)
