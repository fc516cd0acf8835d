"""Making one request, in the fields that this server turns out to take."""

import os
import re
import threading
from typing import Any

from askance.backends.served import Served
from askance.core.outputs import Generation
from askance.errors import AskanceError, require_extra
from askance.inputs.completions import failure_in_words, read_response

_RETRIES, _TIMEOUT_SECONDS = 3, 300
# So many failures in a row are the server's fault, and no longer that of single prompts.
_MOST_FAILURES = 20
_OPTIONAL_FIELDS = ("logprobs", "seed", "temperature")
_UNSUPPORTED = re.compile(
    r"unsupported|not support|unexpected|unknown|unrecognized|not allowed|not permitted", re.I
)
# No tokenizer makes fewer tokens than words. A server may not count a short prefix that it cached.
_LEAST_TOKENS_PER_WORD, _LEAST_WORDS_TO_CUT = 0.8, 1000


class Client:
    """Asks one served model. Several threads may share it."""

    def __init__(self, served: Served, has_answered: bool) -> None:
        self._openai = require_extra("openai", "server", "--server")
        self._served, self._key = served, os.environ.get("OPENAI_API_KEY", "").strip()
        self._client = self._openai.OpenAI(
            base_url=served.url,
            api_key=self._key or "none",  # the client insists on one; a local server does not
            max_retries=_RETRIES,
            timeout=_TIMEOUT_SECONDS,
        )
        self._lock, self._refused = threading.Lock(), set[str]()
        self._has_answered, self._is_reached, self._failures = has_answered, False, 0

    def close(self) -> None:
        self._client.close()

    def ask(self, prompt: str, max_tokens: int, seed: int | None) -> Generation:
        """Return the greedy answer, or with a `seed` a sample; or why there is none."""
        fields: dict[str, Any] = {"temperature": 0, "logprobs": True}
        if seed is not None:
            fields = {"temperature": 1, "seed": seed}
        limit = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
        fields = {n: v for n, v in fields.items() if n not in self._refused} | {limit: max_tokens}
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self._served.name, messages=[{"role": "user", "content": prompt}], **fields
            ).http_response.json()
        except self._openai.APIStatusError as error:
            self._is_reached = True
            if self._learns_from(error, fields):
                return self.ask(prompt, max_tokens, seed)
            return self._refusal(error)
        except self._openai.APIConnectionError as error:
            if not (self._is_reached or isinstance(error, self._openai.APITimeoutError)):
                raise AskanceError(
                    f"{self._served.url} cannot be reached ({error.__cause__ or error}); check "
                    "the address, and that the server is running."
                ) from error
            return self._failed(str(error), is_of_prompt=False)
        except ValueError:
            return self._failed("the response is no JSON", is_of_prompt=True)
        return self._read(response, prompt)

    def _read(self, response: Any, prompt: str) -> Generation:
        self._is_reached, said = True, read_response(response)
        if said["answer"] is None:
            return self._failed(said["failure"], is_of_prompt=True)
        with self._lock:
            self._has_answered, self._failures = True, 0
        usage, words = response.get("usage"), len(prompt.split())
        tokens = usage.get("prompt_tokens") if isinstance(usage, dict) else None
        if words >= _LEAST_WORDS_TO_CUT and tokens and tokens < _LEAST_TOKENS_PER_WORD * words:
            said["is_prompt_cut"] = True
        return said

    def _learns_from(self, error: Any, fields: dict[str, Any]) -> bool:
        """Note the field that a server says it does not take, and tell whether there is one."""
        message = str(error.body)
        if error.status_code not in (400, 403, 422) or not _UNSUPPORTED.search(message):
            return False
        names = [*_OPTIONAL_FIELDS, *(["max_tokens"] if "max_completion_" in message else [])]
        refused = {name for name in names if name in fields and name in message}
        self._refused |= refused
        return bool(refused)

    def _refusal(self, error: Any) -> Generation:
        status, url = error.status_code, self._served.url
        cause = f"HTTP {status}, {failure_in_words(error.body or error, self._key)}"
        if status == 401 or (status == 403 and not self._has_answered):
            remedy = "check" if self._key else "set"
            raise AskanceError(f"{url} refuses access ({cause}); {remedy} OPENAI_API_KEY.")
        if status in (404, 405):
            raise AskanceError(
                f"{url} does not serve chats with {self._served.name} ({cause}); check --model, "
                "and the address, which usually ends in /v1."
            )
        return self._failed(cause, is_of_prompt=status < 429 and status != 408)

    def _failed(self, cause: str, is_of_prompt: bool) -> Generation:
        cause = failure_in_words(cause, self._key)
        with self._lock:
            self._failures += not (is_of_prompt and self._has_answered)
            if self._failures >= _MOST_FAILURES:
                raise AskanceError(
                    f"{_MOST_FAILURES} requests to {self._served.url} failed in a row, the last "
                    f"with {cause}. Mend that and run again; with --out, finished ones are kept."
                )
        return Generation(answer=None, failure=cause)
