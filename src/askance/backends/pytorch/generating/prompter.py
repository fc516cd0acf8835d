"""A generative model's tokenizer, with the wording and the chat template that suit the model."""

from functools import cache
from typing import Any

from askance.arrays import Array
from askance.backends import prompts
from askance.core.inputs import Inputs

# For models such as T5, which have no last position. Attention's memory grows with the square.
_MOST_TOKENS = 4096


class Prompter:
    """The `encode` of a generative model."""

    def __init__(self, tokenizer: Any, config: Any) -> None:
        self.tokenizer, self.has_encoder = tokenizer, bool(config.is_encoder_decoder)
        self.is_chat = bool(tokenizer.chat_template) and not self.has_encoder
        self.limit = getattr(config.get_text_config(), "max_position_embeddings", 0) or _MOST_TOKENS
        self._breaks_line = cache(lambda token: "\n" in tokenizer.decode([token]))

    @property
    def wording(self) -> prompts.Wording:
        return prompts.FOR_CHAT if self.is_chat else prompts.FOR_CONTINUING

    def prompts(self, inputs: Inputs, rows: Array) -> list[str]:
        return prompts.prompts_of(inputs, rows, self.wording)

    def tokens(self, texts: list[str]) -> list[list[int]]:
        if self.is_chat:
            chats = [[{"role": "user", "content": text}] for text in texts]
            texts = self.tokenizer.apply_chat_template(
                chats, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        # A chat template spells out the special tokens that it wants.
        encoded = self.tokenizer(texts, add_special_tokens=not self.is_chat, verbose=False)
        return list(encoded["input_ids"])

    def room(self, max_tokens: int) -> int:
        """Return how many tokens a prompt may have."""
        return int(self.limit if self.has_encoder else self.limit - max_tokens)

    def text(self, tokens: list[int]) -> str:
        text: str = self.tokenizer.decode(tokens, skip_special_tokens=True).strip()
        return text if self.is_chat or self.has_encoder else text.partition("\n")[0].strip()

    def is_complete(self, tokens: list[int]) -> bool:
        """Tell whether a model that only continues text has finished the line of its answer."""
        if self.is_chat or self.has_encoder or not self._breaks_line(tokens[-1]):
            return False
        return bool(self.text(tokens))
