"""The name of a model on a server."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from askance.errors import AskanceError


@dataclass(frozen=True)
class Served:
    """A model's name on a server, and the address of that server's API."""

    name: str
    url: str

    @classmethod
    def at(cls, server: str, name: Any) -> "Served":
        """Check `--server` and `--model`. The address may lack its scheme and its /v1."""
        if not isinstance(name, str) or not name.strip():
            raise AskanceError("--server needs the name that it serves a model under, as --model.")
        try:
            parts = urlsplit(server.strip() if "://" in server else f"http://{server.strip()}")
            is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_address = False
        # The address is not repeated here, in case it holds a key.
        if not is_address:
            raise AskanceError("--server is no address; give one like http://localhost:8000/v1.")
        if parts.username or parts.password or parts.query:
            raise AskanceError(
                "--server has a login or a query, which would be stored with the run; give the "
                "plain address, and put the key in OPENAI_API_KEY."
            )
        path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        return cls(name, f"{parts.scheme}://{parts.netloc}{path}")
