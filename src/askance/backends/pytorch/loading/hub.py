"""Reaching a model on the Hugging Face hub or in a folder, and saying why that failed."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from askance.errors import AskanceError
from askance.inputs.files import parse_json, read_text

_OFFLINE = ("LocalEntryNotFoundError", "OfflineModeIsEnabled", "ConnectError", "ConnectTimeout")


class Location(NamedTuple):
    """A hub name or a folder. `NAME@revision` pins a branch, a tag or a commit."""

    name: str
    revision: str | None = None

    @classmethod
    def of(cls, source: str) -> "Location":
        name, _, revision = (source, "", "") if Path(source).exists() else source.partition("@")
        return cls(name, revision or None)

    def file(self, name: str) -> Path | None:
        """Return one of the model's files, or None if it has no such file."""
        from huggingface_hub import errors, hf_hub_download

        if not self.name or Path(self.name).is_dir():
            return path if self.name and (path := Path(self.name, name)).is_file() else None
        try:
            return Path(hf_hub_download(self.name, name, revision=self.revision))
        except (
            errors.EntryNotFoundError,
            errors.RepositoryNotFoundError,
            errors.HFValidationError,
        ):
            return None

    def json(self, name: str) -> Any:
        path = self.file(name)
        return None if path is None else parse_json(read_text(path), str(path))


@contextmanager
def quietly() -> Iterator[None]:
    """Keep transformers' advice to programmers out of a run's output."""
    from transformers.utils import logging

    had_bars, verbosity = logging.is_progress_bar_enabled(), logging.get_verbosity()
    logging.set_verbosity_error()
    if not sys.stderr.isatty():
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


def check_folder(folder: Path) -> None:
    """Refuse a folder that holds no whole Hugging Face model, by what it does hold."""
    if (folder / "config.json").exists():
        return
    if (folder / "adapter_config.json").exists():
        raise AskanceError(_adapter_message(str(folder)))
    if any(folder.glob("saved_model.pb*")) or any(folder.glob("*/saved_model.pb")):
        raise AskanceError(
            f"{folder} is a TensorFlow SavedModel, which askance cannot run; if it came from "
            'Keras, save it there with model.save("model.keras") and pass that file.'
        )
    inner = sorted(path.parent for path in folder.glob("*/config.json"))
    remedy = (
        f"pass a model inside it, such as {inner[-1]}"
        if inner
        else "write one with save_pretrained"
    )
    raise AskanceError(f"{folder} has no config.json, so it is no model's folder; {remedy}.")


def loading_error(location: Location, error: BaseException) -> AskanceError:
    """Name the cause of a failure to load, which the libraries bury under their own errors."""
    name, causes = location.name, list(_chain(error))
    types = {base.__name__ for cause in causes for base in type(cause).__mro__}
    text = " ".join(map(str, causes))
    if "GatedRepoError" in types:
        return AskanceError(
            f"The model {name} is gated; ask for access on its Hugging Face page, and log in with "
            "`hf auth login` or set HF_TOKEN."
        )
    if "RevisionNotFoundError" in types:
        return AskanceError(f"The model {name} has no revision {location.revision}; check it.")
    if "RepositoryNotFoundError" in types:
        return AskanceError(
            f"{name} is neither a folder nor a model on the Hugging Face hub; check the name, or "
            "if the model is private, log in with `hf auth login`."
        )
    if types & set(_OFFLINE):
        return AskanceError(
            f"The model {name} is not in the local cache, and the Hugging Face hub cannot be "
            "reached; check the network connection and HF_HUB_OFFLINE, or pass the model's folder."
        )
    first_line = next(iter(str(error).strip().splitlines()), repr(error))
    if "HfHubHTTPError" in types and "RemoteEntryNotFoundError" not in types:
        status = next(str(c) for c in causes if hasattr(c, "response")).strip().splitlines()[0]
        return AskanceError(f"The hub refused the model {name}: {status} Check your access to it.")
    with suppress(Exception):  # only a better message is at stake
        if location.file("config.json") is None and location.file("adapter_config.json"):
            return AskanceError(_adapter_message(name))
    remedy = "Load it yourself in a function, and pass that as file.py:function."
    if "trust_remote_code" in text:
        remedy = f"askance loads a model that has no code of its own. {remedy}"
    elif "model.safetensors" in text:
        remedy = f"askance loads weights from safetensors only. {remedy}"
    return AskanceError(f"The model {name} cannot be loaded: {first_line}\n{remedy}")


def _adapter_message(name: str) -> str:
    return (
        f"{name} is a PEFT adapter, and no whole model; load it with peft, call "
        "merge_and_unload(), and pass the folder that save_pretrained then writes."
    )


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
