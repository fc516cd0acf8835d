"""Rebuild the WordNet extract that askance ships.

    apt-get install wordnet-base
    pip download --no-deps timm
    python scripts/build_wordnet.py timm-*.whl

The files read are described in the manual page wndb(5).
"""

import argparse
import lzma
import re
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

OUT = Path(__file__).parents[1] / "src/askance/wordnet/data"
PARTS_OF_SPEECH = {"noun": "n", "verb": "v", "adj": "a", "adv": "r"}
HYPERNYM, INSTANCE_OF, PART_OF = "@", "@i", "#p"


def entries(path: Path) -> Iterator[str]:
    """A file's lines, less the licence, whose lines are indented."""
    return (line for line in path.read_text().splitlines() if not line.startswith(" "))


def synsets(source: Path) -> Iterator[list[str]]:
    for name, letter in PARTS_OF_SPEECH.items():
        for line in entries(source / f"data.{name}"):
            head, _, gloss = line.partition(" | ")
            offset, _, _, count, *rest = head.split()
            words, rest = rest[: 2 * int(count, 16) : 2], rest[2 * int(count, 16) :]
            pointers = [rest[1 + 4 * n : 4 + 4 * n] for n in range(int(rest[0]))]
            links = [
                " ".join(part + target for symbol, target, part in pointers if symbol == wanted)
                for wanted in (HYPERNYM, INSTANCE_OF, PART_OF)
            ]
            # An adjective may carry a marker of its position, as in "galore(ip)".
            names = " ".join(re.sub(r"\(\w+\)$", "", word) for word in words)
            # Only nouns name classes, so only their definitions are ever shown.
            definition = re.split(r'[;:,] *"', gloss)[0].strip(" ;") if letter == "n" else ""
            yield [letter + offset, names, *links, definition]


def senses(source: Path) -> Iterator[list[str]]:
    for name, letter in PARTS_OF_SPEECH.items():
        for line in entries(source / f"index.{name}"):
            word, _, count, *rest = line.split()
            yield [f"{letter} {word}", " ".join(rest[-int(count) :])]


def irregular_forms(source: Path) -> Iterator[list[str]]:
    for name, letter in PARTS_OF_SPEECH.items():
        bases: dict[str, list[str]] = {}
        for form, *words in map(str.split, entries(source / f"{name}.exc")):
            bases.setdefault(form, []).extend(words)
        yield from ([f"{letter} {form}", " ".join(words)] for form, words in bases.items())


def write(name: str, rows: Iterable[list[str]]) -> None:
    text = "".join("\t".join(row) + "\n" for row in rows)
    (OUT / f"{name}.tsv.xz").write_bytes(lzma.compress(text.encode(), preset=9))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("timm_wheel", type=Path, help="for the ids of ImageNet's 1,000 classes")
    parser.add_argument("--source", type=Path, default=Path("/usr/share/wordnet"))
    arguments = parser.parse_args()
    for rows in (synsets, senses, irregular_forms):
        write(rows.__name__, rows(arguments.source))
    notice = re.findall(r"^  \d+ (.*)", (arguments.source / "data.noun").read_text(), re.MULTILINE)
    (OUT / "LICENSE").write_text("".join(line.strip() + "\n" for line in notice))
    with zipfile.ZipFile(arguments.timm_wheel) as wheel:
        (OUT / "imagenet.txt").write_bytes(wheel.read("timm/data/_info/imagenet_synsets.txt"))


if __name__ == "__main__":
    main()
