"""Every modality. A table belongs to the first that can read it."""

from askance.core.catalogue import Catalogue
from askance.core.inputs import Inputs
from askance.modalities.domains.domain import Domain
from askance.modalities.modality import Modality

MODALITIES = Catalogue[Modality](
    qa="askance.modalities.question:QUESTION",
    image="askance.modalities.image:IMAGE",
    pair="askance.modalities.pair:PAIR",
    text="askance.modalities.text:TEXT",
    array="askance.modalities.array:ARRAY",
    table="askance.modalities.table.modality:TABLE",
)


def modality_of(inputs: Inputs) -> Modality:
    return MODALITIES[inputs.modality]


def all_domains() -> dict[str, Domain]:
    """Return the domains of all modalities, by the names that `--kind` takes."""
    return {domain.name: domain for modality in MODALITIES.values() for domain in modality.domains}
