"""SMILES: other spellings of the same molecule."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.errors import require_extra
from askance.fuzzing.space import Shrinker


def chemistry() -> Any:
    return require_extra("rdkit.Chem", "chem", "Reading SMILES")


@lru_cache(maxsize=20_000)
def parse_molecule(smiles: str) -> Any:
    """Parse a SMILES, or return None if it is no molecule."""
    chem = chemistry()
    from rdkit.rdBase import BlockLogs

    with BlockLogs():
        return chem.MolFromSmiles(smiles) if smiles.strip() else None


@dataclass
class Molecules:
    """There is no radius: the distance is 0 for the same molecule, and otherwise infinite."""

    originals: Array
    fits: Callable[[str], bool]
    radius: float = 0.0
    lengths: Array | None = None

    def part(self, rows: slice) -> "Molecules":
        return replace(self, originals=self.originals[rows])

    def mutate(self, owners: Array, parents: Array, generator: np.random.Generator) -> Array:
        chem, mutants = chemistry(), []
        for molecule in map(parse_molecule, self.originals[owners]):
            order = generator.permutation(molecule.GetNumAtoms()).tolist()
            mutants.append(chem.MolToSmiles(chem.RenumberAtoms(molecule, order), canonical=False))
        return np.array(mutants, object)

    def admit(self, owners: Array, inputs: Any) -> tuple[Array, Array]:
        def canonical(smiles: str) -> str | None:
            molecule = parse_molecule(smiles)
            return None if molecule is None else str(chemistry().MolToSmiles(molecule))

        texts = np.array(list(map(str, inputs)), object)
        pairs = zip(self.originals[owners], texts, strict=True)
        same = [
            self.fits(text) and canonical(text) == canonical(original) for original, text in pairs
        ]
        return texts, np.where(same, 0, np.inf)

    def shrink(self, owner: int, failure: Any) -> Shrinker:
        """Offer nothing, as one spelling is no nearer than another."""
        yield from ()
