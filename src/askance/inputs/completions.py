"""Requests and responses of OpenAI-compatible servers, live or as they are saved."""

import re
from collections.abc import Mapping
from typing import Any

from askance.core.inputs import ObjectColumn
from askance.core.outputs import Generation
from askance.inputs.columns import Columns
from askance.inputs.tabular.table import Table

# Servers write a probability of zero as −9999, or as the lowest float.
_LEAST_LOGPROB = -50.0
_THINKING_ENDS = re.compile(r"</think(?:ing)?>|\[/THINK\]|<\|channel\|>final<\|message\|>")
_THINKING_STARTS = ("<think>", "<thinking>", "[THINK]", "<|channel|>analysis")
_SPECIAL_TOKEN = re.compile(r"<\|.*\|>|<｜.*｜>|</s>|<end_of_turn>|<eos>")
_LONGEST_FAILURE = 200


def is_response(value: object) -> bool:
    """Tell whether a record is a completion, an error, or a line of a batch's output."""
    if not isinstance(value, Mapping):
        return False
    is_of_batch = "custom_id" in value and bool(value.keys() & {"response", "error"})
    return is_of_batch or "choices" in value or value.get("object") == "response"


def read_response(response: Mapping[str, Any]) -> Generation:
    """Read a response. Its first choice is the answer, and any others are samples."""
    try:
        return _read(response)
    except (KeyError, IndexError, TypeError, AttributeError, ValueError):
        return Generation(answer=None, failure="its response is no chat completion")


def _read(response: Mapping[str, Any]) -> Generation:
    if error := response.get("error"):
        return Generation(answer=None, failure=failure_in_words(error))
    if inner := response.get("response") or response.get("body"):
        return _read(inner)
    if response.get("object") == "response":
        messages = [part for part in response["output"] if part.get("type") == "message"]
        return Generation(answer=text_of([p for each in messages for p in each["content"]]).strip())
    if not (choices := response["choices"]):
        return Generation(answer=None, failure="its response has no choices")
    first, *others = map(_choice, choices)
    if others:
        first["samples"] = [other["answer"] or "" for other in others]
    return first


def failure_in_words(error: object, secret: str = "") -> str:
    """Return an error's message in one short line, without any `secret` that it repeats."""
    if isinstance(error, Mapping):
        error = error.get("message") or error.get("detail") or error.get("error") or error
    text = str(error).replace(secret, "…") if secret else str(error)
    return " ".join(text.split())[:_LONGEST_FAILURE]


def _choice(choice: Mapping[str, Any]) -> Generation:
    message = choice.get("message") or {"content": choice["text"]}
    answer = without_thinking(whole := text_of(message.get("content")))
    if not answer and message.get("tool_calls"):
        return Generation(answer=None, failure="it calls a tool, and gives no answer")
    said = Generation(answer=answer)
    if choice.get("finish_reason") == "length":
        said["is_cut"] = True
    has_thought = answer != whole.strip() or any(
        map(message.get, ("reasoning", "reasoning_content"))
    )
    if logprobs := read_logprobs(choice.get("logprobs"), answer if has_thought else None):
        said["logprobs"] = logprobs
    return said


def text_of(content: Any) -> str:
    """Return a message's text, which may come as a list of parts."""
    if isinstance(content, list):
        return "".join(p if isinstance(p, str) else p.get("text") or "" for p in content)
    return "" if content is None else str(content)


def without_thinking(text: str) -> str:
    """Return what follows a model's reasoning; nothing, if that never ends."""
    text = _THINKING_ENDS.split(text)[-1].strip()
    return "" if text.startswith(_THINKING_STARTS) else text.removesuffix("<|return|>")


def read_logprobs(value: Any, last_text: str | None = None) -> list[float]:
    """Read numbers, or a server's records of tokens. With `last_text`, keep only its tokens."""
    if isinstance(value, Mapping):
        legacy = zip(value.get("tokens") or [], value.get("token_logprobs") or [], strict=False)
        value = value.get("content") or [{"token": t, "logprob": n} for t, n in legacy]
    entries = [each if isinstance(each, Mapping) else {"logprob": each} for each in value or []]
    if last_text is not None:
        start, wanted = len(entries), len("".join(last_text.split()))
        while start and wanted > 0:
            token = entries[(start := start - 1)].get("token") or ""
            wanted -= 0 if _SPECIAL_TOKEN.fullmatch(token) else len("".join(token.split()))
        entries = entries[start:]
    numbers = (float(each["logprob"]) for each in entries if each["logprob"] is not None)
    return [max(number, _LEAST_LOGPROB) for number in numbers if number == number]


def unpack_requests(table: Table, columns: Columns) -> None:
    """Give a table of saved requests the columns of a table of questions."""
    if "custom_id" in table.names and table.names.keys() & {"body", "response"} and not columns.id:
        table.put("id", table.columns["custom_id"], instead_of="custom_id")
    key = next((k for k in ("messages", "body", "request") if k in table.names), None)
    if key is None or columns.find(table.names).keys() & {"question", "text"}:
        return
    chats = [_messages(cell) for cell in table.cells(key)]
    if not any(chats):
        return
    # Only what came before the last answer was asked.
    asked = [chat[:-1] if chat and chat[-1][0] == "assistant" else chat for chat in chats]
    table.put("question", ObjectColumn([chat[-1][1] if chat else None for chat in asked]), key)
    table.put("prompt", ObjectColumn(["\n\n".join(text for _, text in chat) for chat in asked]))
    if any(len(chat) > 1 for chat in asked):
        table.reading.append("A chat's messages count as one prompt, without their roles.")
    if any(len(chat) > len(before) for chat, before in zip(chats, asked, strict=True)):
        replies = [chat[-1][1] if chat != a else None for chat, a in zip(chats, asked, strict=True)]
        table.put("reply", ObjectColumn(replies))


def _messages(cell: Any) -> list[tuple[str, str]]:
    """Return each message's role and text; none if the cell holds no chat."""
    messages = cell.get("messages") if isinstance(cell, Mapping) else cell
    try:
        return [(str(message["role"]), text_of(message["content"])) for message in messages or []]
    except (KeyError, TypeError, AttributeError):
        return []
