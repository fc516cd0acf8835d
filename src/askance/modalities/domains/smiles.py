"""Molecules, changed only in how their SMILES spell them."""

import base64
from typing import Any

import numpy as np

from askance.core.inputs import Inputs
from askance.core.previews import PairPreview, Preview
from askance.core.summaries.fuzz import SettledReach
from askance.coverage.observation import Observation
from askance.errors import AskanceError, listing
from askance.fuzzing.molecules import Molecules, parse_molecule
from askance.fuzzing.space import Space
from askance.modalities.domains.domain import Domain, Intake, Reach
from askance.scratch import pick


class Respelling(Domain):
    name, modality = "smiles", "text"
    token_unit = step = "character"
    usual_tolerance = 1.0

    def usable(self, inputs: Inputs, intake: Intake, notes: list[str]) -> Inputs:
        is_usable = np.array(
            [intake.fits(text) and parse_molecule(text) is not None for text in inputs.all_items()]
        )
        if not is_usable.any():
            raise AskanceError(
                f"{inputs.source} holds no SMILES that the model can take; check --text."
            )
        if left_out := pick(inputs.ids, np.flatnonzero(~is_usable)):
            notes.append(
                f"Left out {len(left_out):,} of {inputs.source} that are no molecule, too long or "
                f"outside the vocabulary: {listing(left_out)}."
            )
        return inputs.take(np.flatnonzero(is_usable))

    def space(
        self, originals: Inputs, reach: Reach, intake: Intake, observation: Observation | None
    ) -> tuple[Space, SettledReach]:
        return Molecules(np.array(originals.all_items(), object), intake.fits), {"radius": None}

    def reach_in_words(self, reach: SettledReach) -> str:
        return "by another spelling of the same molecule"

    def change_in_words(self, reach: SettledReach) -> str:
        return "another spelling of the same molecule"

    def preview(self, original: str, mutant: str, length: int | None) -> PairPreview:
        return {"panels": [_drawing(original), _drawing(mutant)]}


MOLECULES = Respelling()


def _drawing(smiles: str) -> Preview:
    """Draw a molecule, with its atoms numbered in the order that this spelling names them."""
    try:
        from rdkit.Chem.Draw import rdMolDraw2D
    except ImportError:  # RDKit draws only where the system has its X libraries
        return {"text": smiles}
    canvas: Any = rdMolDraw2D.MolDraw2DSVG(420, 260)
    canvas.drawOptions().addAtomIndices = True
    rdMolDraw2D.PrepareAndDrawMolecule(canvas, parse_molecule(smiles))
    canvas.FinishDrawing()
    drawing = base64.b64encode(canvas.GetDrawingText().encode()).decode()
    return {"text": smiles, "picture": f"data:image/svg+xml;base64,{drawing}"}
