"""The WordNet senses that askance picked for classes, as reports list them."""

from collections.abc import Sequence

from askance.core.classes import Classes
from askance.core.summaries.common import Details
from askance.wordnet.lexicon import synset
from askance.wordnet.senses import candidate_senses


def describe_senses(classes: Classes, synsets: Sequence[str | None]) -> list[Details]:
    """List the senses that askance picked, each with those that it passed over."""

    def described(sense: str) -> dict[str, str]:
        return {"synset": sense, "definition": synset(sense).definition}

    return [
        {
            "name": name,
            **described(picked),
            "others": [described(sense) for sense in candidate_senses(name) if sense != picked],
        }
        for name, declared, picked in zip(classes.names, classes.synsets, synsets, strict=True)
        if picked and declared is None
    ]
