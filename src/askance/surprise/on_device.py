"""The distance kernel's float32 passes in PyTorch, for a GPU."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np
import torch
from torch import Tensor

from askance.arrays import Array, blocks, squared_norms
from askance.devices import find_device, is_out_of_memory
from askance.errors import AskanceError
from askance.surprise.kernel import Passes, Points, left_factor
from askance.threads import even_blocks

_TILE_QUERIES, _TILE_POINTS, _LEAST_TILE_POINTS = 4096, 65_536, 16


class OnDevice(Passes):
    """The host's threads prepare and check blocks of queries, and take turns on the device."""

    def __init__(self, name: str) -> None:
        self._device, self._turn = find_device(name), threading.Lock()
        self._tile_points = _TILE_POINTS
        self._resident: tuple[Points, Tensor | None] | None = None

    def cut(self, count: int) -> list[slice]:
        return even_blocks(count, _TILE_QUERIES // 4, _TILE_QUERIES)

    def log_sums(self, points: Points, queries: Array) -> tuple[Array, Array]:
        def work() -> tuple[Array, Array]:
            peaks, rows, totals = [], [], []
            for first, tile in self._tiles(points, queries):
                highest, columns = tile.max(1)
                totals.append(tile.sub_(highest[:, None]).exp_().sum(1))
                peaks.append(highest)
                rows.append(first + columns)
            # Tiles are joined on the host, as not every GPU has float64.
            peak, row, total = (torch.stack(parts).cpu().numpy() for parts in (peaks, rows, totals))
            sums = np.logaddexp.reduce(peak + np.log(total, dtype=np.float64))
            return sums - 0.5 * squared_norms(queries), row[peak.argmax(0), np.arange(len(sums))]

        return self._shrinking(work)

    def closest(
        self, points: Points, queries: Array, keep: int, skip: Array | None
    ) -> tuple[Array, Array]:
        def work() -> tuple[Array, Array]:
            closeness = torch.full((len(queries), keep), -np.inf, device=self._device)
            kept = torch.zeros_like(closeness, dtype=torch.int64)
            ranges = None if skip is None else torch.tensor(skip, device=self._device)
            for first, tile in self._tiles(points, queries):
                if ranges is not None:
                    rows = torch.arange(first, first + tile.shape[1], device=self._device)
                    tile.masked_fill_((ranges[:, :1] <= rows) & (rows < ranges[:, 1:]), -np.inf)
                best, columns = tile.topk(min(keep, tile.shape[1]), sorted=False)
                closeness, places = torch.cat([closeness, best], 1).topk(keep, sorted=False)
                kept = torch.cat([kept, first + columns], 1).gather(1, places)
            return kept.cpu().numpy(), closeness.cpu().numpy().astype(np.float64)

        return self._shrinking(work)

    def _shrinking(self, work: Callable[[], tuple[Array, Array]]) -> tuple[Array, Array]:
        with self._turn:
            # TensorFloat-32 would round far more than the kernel's error estimate allows for.
            precision = torch.backends.cuda.matmul.allow_tf32
            torch.backends.cuda.matmul.allow_tf32 = False
            try:
                while self._tile_points >= _LEAST_TILE_POINTS:
                    try:
                        return work()
                    except (RuntimeError, MemoryError) as error:
                        if not is_out_of_memory(error):
                            raise
                    self._tile_points //= 2
            finally:
                torch.backends.cuda.matmul.allow_tf32 = precision
        raise AskanceError(f"{self._device} has no memory free; free some, or use --device cpu.")

    def _tiles(self, points: Points, queries: Array) -> Iterator[tuple[int, Tensor]]:
        if self._resident is None or self._resident[0].address != points.address:
            self._resident = points, None
            with suppress(torch.OutOfMemoryError):  # then each tile's points are sent as needed
                self._resident = points, self._sent(points.high)
        left, whole = self._sent(left_factor(queries)), self._resident[1]
        for rows in blocks(len(points), self._tile_points):
            right = self._sent(points.high[rows]) if whole is None else whole[rows]
            yield rows.start, left @ right.T

    def _sent(self, array: Array) -> Tensor:
        return torch.from_numpy(np.require(array, requirements="W")).to(self._device)
