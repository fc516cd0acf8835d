"""What every modality promises. A new one adds a table's cells to `CELLS`."""

import json
import pickle
from pathlib import Path

import numpy as np
import pyarrow
import pytest
from PIL import Image

from askance.inputs.columns import Columns
from askance.inputs.tabular.objects import object_table
from askance.modalities.catalogue import MODALITIES
from askance.modalities.domains.domain import Intake, Reach
from askance.modalities.modality import ReviewRoom
from askance.modalities.reading import read_inputs
from askance.runs.stored_inputs import load_inputs, save_inputs


def picture(number):
    Image.new("RGB", (8, 8), (40 * number, 0, 0)).save(path := Path(f"{number}.png").absolute())
    return {"image": {"path": str(path), "bytes": None}}


# Each takes a number, and returns the cells of an input that differs from any other number's.
CELLS = {
    "qa": lambda n: {"context": f"It is {n}. Or not.", "question": "What is it now?"},
    "image": picture,
    "text": lambda n: {"text": f"a text with the number {n}"},
    "pair": lambda n: {"text": "the same text", "text_pair": f"a text with the number {n}"},
    "table": lambda n: {"size": n, "colour": ["red", "blue", "green"][n]},
    "array": lambda n: {"width": n / 7, "height": 0.5},
    "dna": lambda n: {"strand": "GATTACA" + "C" * n},
}
NUMBERS, ROWS = [0, 1, 2, 1], np.arange(4)


@pytest.fixture(params=CELLS)
def modality(request):
    return MODALITIES[request.param]


@pytest.fixture
def table(modality):
    rows = [{"id": f"r{row}", **CELLS[modality.name](n)} for row, n in enumerate(NUMBERS)]
    return pyarrow.Table.from_pylist(rows)


@pytest.fixture
def inputs(table):
    return read_inputs(table, Columns())


def test_every_modality_is_here_under_its_own_name():
    assert {name: each.name for name, each in MODALITIES.items()} == {name: name for name in CELLS}


def test_a_table_is_read_by_its_modality_first(modality, table, inputs):
    assert (inputs.modality, inputs.ids) == (modality.name, ["r0", "r1", "r2", "r3"])
    table = object_table(table, "inputs")
    assert next(m for m in MODALITIES.values() if m.read_table(table, Columns())) is modality


def test_other_columns_are_kept_beside_their_rows_and_out_of_the_hash(modality, table, inputs):
    # Beside numbers, only a column that has a role is no feature; in a table, the model says which.
    columns = Columns(features=inputs.layout.titles if modality.name == "table" else None)
    wider = read_inputs(table.append_column("Group", [list("wxyz")]), columns)
    assert wider.digest == inputs.digest
    assert wider.take(np.array([3, 1])).other_columns.cells("Group") == ["z", "x"]
    assert pickle.loads(pickle.dumps(wider)).digest == inputs.digest


def test_a_store_gives_the_items_back_or_says_that_it_has_none(modality, inputs):
    save_inputs(Path(), inputs)
    again = load_inputs(Path())
    assert (again.modality, again.ids) == (inputs.modality, inputs.ids)
    if modality.holds_numbers:  # these are never copied, and a table in memory has no file
        assert again.items is None
    else:
        assert again.digest == inputs.digest


def test_only_copies_share_a_key_and_a_fingerprint(modality, table, inputs):
    keys = list(map(modality.duplicate_key, inputs.items))
    hashes = modality.contents(inputs.items).hashes.tolist()
    assert [keys.index(key) for key in keys] == [hashes.index(h) for h in hashes] == NUMBERS
    found = modality.contents_in(object_table(table, "data"), Columns())[0]
    assert found.hashes.tolist() == hashes


def test_every_way_to_show_an_input_is_json_and_tells_inputs_apart(modality, inputs):
    room = ReviewRoom(10_000, 10_000)
    previews = [modality.preview(inputs, row, characters=40) | {"id": ""} for row in ROWS]
    reviewed = [shown | {"id": ""} for shown in modality.for_review(inputs, ROWS, room)]
    for shown in (previews, reviewed):
        texts = list(map(json.dumps, shown))
        assert [texts.index(text) for text in texts] == NUMBERS
    assert all(len(cells) == 4 for cells in modality.for_table(inputs, ROWS).values())


def test_each_recheck_has_a_role_and_is_other_inputs_under_the_same_ids(modality, inputs):
    rechecks = modality.rechecks(inputs, np.tile([6, 7], (4, 1)))
    assert len(rechecks) == len(modality.recheck_roles)
    assert all(each.ids == inputs.ids and each.digest != inputs.digest for each in rechecks)


@pytest.mark.parametrize("modality", [name for name in CELLS if name != "dna"], indirect=True)
def test_mutants_are_items_of_the_domains_modality_and_can_be_shown(modality, inputs):
    domain, originals = modality.guess_domain(inputs, None), modality.mutable(inputs, Intake())
    assert domain in modality.domains
    assert originals.modality == domain.modality
    space, reach = domain.space(originals, Reach(), Intake(), None)
    mutants = space.admit(ROWS, space.mutate(ROWS, space.originals, np.random.default_rng(0)))[0]
    items = domain.items(mutants, domain.contexts(originals), originals.layout)
    assert type(items[0]) is type(originals.item(0))
    assert originals.holding(items).digest != originals.holding(originals.items).digest
    assert json.dumps(domain.preview(space.originals[0], mutants[0], None)) != "{}"
    assert domain.reach_in_words(reach).startswith(("by ", "within "))
