"""Lists of a seam's members, each of which is imported only when it is needed."""

from collections.abc import Iterator, Mapping
from pkgutil import resolve_name
from typing import TypeVar

Member = TypeVar("Member")


class Catalogue(Mapping[str, Member]):
    """Members by name, in the order given. Each is written as `module:attribute`."""

    def __init__(self, **homes: str) -> None:
        self.homes = homes

    def __getitem__(self, name: str) -> Member:
        member: Member = resolve_name(self.homes[name])
        return member

    def __contains__(self, name: object) -> bool:
        return name in self.homes

    def __iter__(self) -> Iterator[str]:
        return iter(self.homes)

    def __len__(self) -> int:
        return len(self.homes)
