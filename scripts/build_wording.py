"""Rebuild the word lists behind text mutants, from WordNet 3.0.

    apt-get install wordnet-base wordnet-sense-index wamerican wbritish
    python scripts/build_wording.py

The two dictionaries only confirm that an inflected form exists, and on which side of the Atlantic.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from build_wordnet import PARTS_OF_SPEECH, entries, write

SOURCE, DICTIONARIES = Path("/usr/share/wordnet"), Path("/usr/share/dict")
# The usage domains of ethnic slurs, obscenities and disparagement.
OFFENSIVE_DOMAINS = {"06718862", "07124340", "06717170"}
OFFENSIVE_GLOSS = re.compile(
    r"(offensive|vulgar|obscene|derogatory|disparaging|pejorative|insulting|contemptuous)"
    r"[\w ]{0,20} (terms?|names?|words?|slang|reference|epithets?)|\bslur\)|term of (abuse|disp)"
    r"|(considered|usually|often|sometimes|now) (used )?(offensive|vulgar|derog|disparag)"
    r"|\((offensive|vulgar|obscene|derogatory|pejorative)"
)
# Senses whose words are coarse, though WordNet does not mark them: each is named by one of them.
UNMARKED = (
    *("whore", "slut", "retard", "buttocks", "vagina", "penis", "testicle", "boob", "fuck"),
    *("masturbate", "bitch", "cripple", "negro", "negroid", "gypsy", "midget", "homosexual"),
    *("mulatto", "darky", "tranny", "spastic", "piss", "wanker", "bugger", "damn", "goddamn"),
)
# The share of a word's uses in WordNet's tagged texts that its sense must hold, and a stand-in's.
DOMINANT, COMMONEST, LEAST_USES = 0.75, 0.55, 3
# These pass that test, but their pairs read wrongly in most sentences.
UNFIT = (
    "about after babe beast before being commission complex conquer defy dictate encourage "
    "engineering foliage further group in incline individual instal intake integrity irony kind "
    "lid little ma madman men metropolis min motive nationalism necessitate older ordain oxen pa "
    "pec percent perfectly perish person philosophy presently pretty prize promotion resultant "
    "sanction scheme secure somebody someone sort state teen thought vicious yr"
)
TO_BRITISH = {"or": "our", "iz": "is", "yz": "ys", "er": "re", "ense": "ence", "ll": "l"}
TO_BRITISH |= {"l": "ll", "og": "ogue", "ay": "ey"}
Sense = tuple[str, str]  # a part of speech and an offset


def dictionary(name: str) -> set[str]:
    return set(filter(str.isalpha, (DICTIONARIES / f"{name}-english").read_text().split()))


def synsets() -> Iterator[tuple[Sense, list[str], str]]:
    for name, letter in PARTS_OF_SPEECH.items():
        for line in entries(SOURCE / f"data.{name}"):
            offset, _, _, count, *rest = line.split()
            words = [re.sub(r"\(\w+\)$", "", word) for word in rest[: 2 * int(count, 16) : 2]]
            yield (letter, offset), words, line


def offensive_words() -> set[str]:
    found = set(UNMARKED)
    for _, words, line in synsets():
        head, _, gloss = line.partition(" | ")
        domains = set(re.findall(r";u (\d{8})", head))
        is_unmarked = not set(UNMARKED).isdisjoint(map(str.lower, words))
        if (
            domains & OFFENSIVE_DOMAINS
            or OFFENSIVE_GLOSS.search(gloss.split('"')[0])
            or is_unmarked
        ):
            found |= {word.lower() for word in words if "_" not in word}
    return found


def forms(word: str, part: str) -> dict[str, str]:
    """Return a word's regular forms, by their ending."""
    stem = re.sub("(?<=[^aeiou])y$", "i", word)
    plural = stem + "es" if stem != word or re.search("(s|x|z|ch|sh)$", word) else word + "s"
    if part == "v":
        past, going = stem.removesuffix("e") + "ed", re.sub("(?<!e)e$", "", word) + "ing"
        return {"": word, "s": plural, "ed": past, "ing": going}
    return {"": word, "s": plural} if part == "n" else {"": word}


def synonyms(known: set[str], offensive: set[str]) -> Iterator[list[str]]:
    """For each form that nearly always has one sense, list those that mostly have it too."""
    unfit = {form for word in UNFIT.split() for form in forms(word, "v").values()}
    irregular = {
        (letter, base)
        for name, letter in PARTS_OF_SPEECH.items()
        for line in entries(SOURCE / f"{name}.exc")
        for base in line.split()[1:]
        if letter in "nv" and not base.endswith("y")
    }
    uses = defaultdict[str, Counter[tuple[Sense, str]]](Counter)
    for key, offset, _, count in map(str.split, entries(SOURCE / "index.sense")):
        word, part = key.partition("%")[0], " nvara"[int(key.partition("%")[2][0])]
        for ending, form in forms(word, part).items():
            is_usable = not ending or (part, word) not in irregular
            uses[form][(part, offset), ending if is_usable else "?"] += int(count) + 0.3
    alike, sure = defaultdict(list), {}
    for form, counts in uses.items():
        meaning, count = counts.most_common(1)[0]
        is_fit = form in known and form not in offensive and len(form) > 2 and meaning[1] != "?"
        if is_fit and count >= max(COMMONEST * counts.total(), LEAST_USES) and form not in unfit:
            alike[meaning].append(form)
            sure |= {form: meaning} if count >= DOMINANT * counts.total() else {}
    for form, meaning in sure.items():
        if others := [other for other in alike[meaning] if other != form]:
            yield [form, " ".join(others)]


def spellings(american: set[str], british: set[str]) -> Iterator[list[str]]:
    only_british = british - american
    for word in sorted(filter(str.islower, american - british)):
        others = {
            word[: found.start()] + new + word[found.end() :]
            for old, new in TO_BRITISH.items()
            for found in re.finditer(old, word)
        }
        if len(others := others & only_british) == 1 and not word.startswith("priz"):
            yield from ([word, other := others.pop()], [other, word])


def main() -> None:
    american, british, offensive = dictionary("american"), dictionary("british"), offensive_words()
    lemmas = {word.lower() for _, words, _ in synsets() for word in words}
    in_wordnet = {form for word in lemmas for form in forms(word, "v").values()}
    write("offensive", ([word, ""] for word in sorted(offensive)))
    write("synonyms", sorted(synonyms(american & british, offensive)))
    write("spellings", spellings(american & in_wordnet, british & in_wordnet))


if __name__ == "__main__":
    main()
