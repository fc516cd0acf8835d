"""Every finished request, kept as soon as it is answered so that it is never made again."""

import json
import threading
from contextlib import suppress
from pathlib import Path

from askance.atomic import appending, check_format
from askance.core.outputs import Generation

FORMAT_VERSION = 1


class Journal:
    """Answers by the hash of their request. With no path, they are kept only in memory."""

    def __init__(self, path: Path | None) -> None:
        self._path, self._lock = path, threading.Lock()
        self.answers: dict[str, Generation] = {}
        for line in path.read_bytes().splitlines() if path and path.exists() else []:
            entry = None
            with suppress(ValueError):  # a kill may have cut this line short
                entry = json.loads(line)
            if entry is not None and path is not None:
                entry = check_format(entry, path, "journal of requests", FORMAT_VERSION)
                self.answers[entry["request"]] = entry["said"]

    def add(self, request: str, said: Generation) -> None:
        entry = {"format_version": FORMAT_VERSION, "request": request, "said": said}
        with self._lock:
            self.answers[request] = said
            if self._path is not None:
                with appending(self._path) as file:
                    file.write(b"\n" + json.dumps(entry).encode())
