"""Writing each prompt's greedy answer and its samples in one pass.

A prompt is read once. Its answers then share a row of the batch for as long as they have the same
tokens, so a sample costs nothing until it departs from all the others.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from torch import Tensor
from transformers.modeling_outputs import BaseModelOutput

from askance.errors import AskanceError


@dataclass
class Written:
    """One prompt's answers as tokens, the greedy one first, and more on each step of that one."""

    tokens: list[list[int]]
    logprobs: list[float] = field(default_factory=list)
    entropies: list[float] = field(default_factory=list)
    activations: list[Tensor] = field(default_factory=list)
    is_cut: bool = True


@dataclass(frozen=True)
class Writing:
    """How to write one batch.

    Attributes:
        draws: Prompts × samples × steps of numbers from 0 to 1, which pick the samples' tokens.
        is_complete: Tells whether these tokens are a whole answer, although no end token came.
        seen: Returns the traced layer's activations in the last step, if one is traced.
    """

    draws: Tensor
    is_complete: Callable[[list[int]], bool]
    seen: Callable[[], Tensor] | None = None


def write(module: Any, ids: Tensor, mask: Tensor, writing: Writing) -> list[Written]:
    """Answer a padded batch. `generate` sets up all that the model's own config declares."""
    written: list[Written] = module.generate(
        input_ids=ids,
        attention_mask=mask,
        do_sample=False,
        num_beams=1,
        num_return_sequences=1,
        max_new_tokens=writing.draws.shape[2],
        use_cache=True,
        cache_implementation=None,
        custom_generate=partial(_write, writing, mask),
    )
    return written


def _write(
    writing: Writing,
    mask: Tensor,
    module: Any,
    sequences: Tensor,
    logits_processor: Any,
    generation_config: Any,
    **prepared: Any,
) -> list[Written]:
    count, samples, steps = writing.draws.shape
    ends = generation_config.eos_token_id
    ends = set(ends if isinstance(ends, list) else [ends])
    written = [Written([[] for _ in range(1 + samples)]) for _ in range(count)]
    batch = _Batch(module, sequences, mask, prepared.get("encoder_outputs"))
    # The unfinished answers in each row of the batch, as the numbers of a prompt and of its answer.
    rows = [[(prompt, answer) for answer in range(1 + samples)] for prompt in range(count)]
    for step in range(steps):
        logits, owners = batch.next_logits(), [answers[0][0] for answers in rows]
        if logits_processor:
            logits = _processed(logits_processor, batch.sequences, logits, owners, count)
        logprobs = logits.log_softmax(dim=1)
        chances = logprobs.exp()
        _record_greedy(written, rows, logprobs, chances, writing)
        branches: dict[tuple[int, int], list[tuple[int, int]]] = {}
        picked = _pick(rows, logprobs, chances, writing.draws[:, :, step])
        for row, (answers, tokens) in enumerate(zip(rows, picked, strict=True)):
            for (prompt, answer), token in zip(answers, tokens, strict=True):
                so_far = written[prompt].tokens[answer]
                so_far += [] if token in ends else [token]
                if token not in ends and not writing.is_complete(so_far):
                    branches.setdefault((row, token), []).append((prompt, answer))
                elif answer == 0:
                    written[prompt].is_cut = False
        if not branches:
            break
        batch.extend(*map(list, zip(*branches, strict=True)))
        rows = list(branches.values())
    return written


def _processed(
    processor: Any, sequences: Tensor, logits: Tensor, owners: list[int], count: int
) -> Tensor:
    """Apply such as a repetition penalty, which expects just one row of each prompt, in order."""
    processed, left = torch.empty_like(logits), set(range(len(owners)))
    while left:
        row_of = {owners[row]: row for row in left}
        rows = [row_of.get(prompt, 0) for prompt in range(count)]
        processed[list(row_of.values())] = processor(sequences[rows], logits[rows])[list(row_of)]
        left -= set(row_of.values())
    return processed


def _pick(
    rows: list[list[tuple[int, int]]], logprobs: Tensor, chances: Tensor, draws: Tensor
) -> list[list[int]]:
    """Return the next token of each answer in each row."""
    likeliest = logprobs.argmax(dim=1).tolist()
    if not draws.numel():
        return [[token] for token in likeliest]
    totals = chances.cumsum(dim=1)
    own_draws = draws[[answers[0][0] for answers in rows]].to(totals.device)
    drawn = torch.searchsorted(totals, own_draws * totals[:, -1:]).tolist()
    return [
        [drawn[row][answer - 1] if answer else likeliest[row] for _, answer in answers]
        for row, answers in enumerate(rows)
    ]


def _record_greedy(
    written: list[Written],
    rows: list[list[tuple[int, int]]],
    logprobs: Tensor,
    chances: Tensor,
    writing: Writing,
) -> None:
    greedy = [row for row, answers in enumerate(rows) if answers[0][1] == 0]
    best = logprobs[greedy].amax(dim=1)
    if not best.isfinite().all():
        raise AskanceError("The model's output holds NaN; run it in float32, or mend its weights.")
    entropies = -(chances[greedy] * logprobs[greedy].clamp(min=-1e4)).sum(dim=1)
    seen = None if writing.seen is None else writing.seen()[greedy].float().cpu()
    for place, (logprob, entropy) in enumerate(zip(best.tolist(), entropies.tolist(), strict=True)):
        answer = written[rows[greedy[place]][0][0]]
        answer.logprobs.append(logprob)
        answer.entropies.append(entropy)
        if seen is not None:
            answer.activations.append(seen[place])


class _Batch:
    """The rows that are being written, with the model's cache of all that they have read."""

    def __init__(self, module: Any, sequences: Tensor, mask: Tensor, encoded: Any) -> None:
        self.sequences, self._module, self._mask = sequences, module, mask
        self._encoded = None if encoded is None else encoded.last_hidden_state
        self._cache: Any = None
        self._takes = inspect.signature(module.forward).parameters
        # transformers has renamed this argument since 5.3.
        self._cache_name = "cache" if "cache" in self._takes else "past_key_values"

    def next_logits(self) -> Tensor:
        new = self.sequences if self._cache is None else self.sequences[:, -1:]
        arguments = {"attention_mask": self._mask, self._cache_name: self._cache}
        if self._encoded is None:
            positions = (self._mask.cumsum(dim=1) - 1).clamp(min=0)[:, -new.shape[1] :]
            optional = {"position_ids": positions, "logits_to_keep": 1}
            arguments |= {name: value for name, value in optional.items() if name in self._takes}
            arguments["input_ids"] = new
        else:
            encoded = BaseModelOutput(self._encoded)
            arguments |= {"decoder_input_ids": new, "encoder_outputs": encoded}
        output = self._module(**arguments, use_cache=True, return_dict=True)
        self._cache = output.get("past_key_values", output.get("cache"))
        if not hasattr(self._cache, "reorder_cache"):
            raise AskanceError(
                f"askance cannot write with a {type(self._module).__name__}, which keeps no cache "
                "of keys and values; serve it and pass --server, or log its answers."
            )
        logits: Tensor = output.logits[:, -1].float()
        return logits

    def extend(self, rows: list[int], tokens: list[int]) -> None:
        """Go on with these rows, which may repeat, each followed by its token."""
        if rows != list(range(len(self.sequences))):
            kept = torch.tensor(rows, device=self.sequences.device)
            self._cache.reorder_cache(kept)
            self.sequences, self._mask = self.sequences[kept], self._mask[kept]
            if self._encoded is not None:
                # Only its shape matters by now, as the cache holds what was made of it.
                self._encoded = self._encoded[:1].expand(len(rows), -1, -1)
        new = self.sequences.new_tensor(tokens)[:, None]
        self.sequences = torch.cat([self.sequences, new], dim=1)
        if self._encoded is None:
            self._mask = torch.cat([self._mask, torch.ones_like(new)], dim=1)
