"""Filling in `--template` from each question's columns."""

import re
from collections.abc import Sequence
from dataclasses import replace

from askance.core.cells import cell_text
from askance.core.inputs import Inputs, Question
from askance.errors import AskanceError, listing
from askance.inputs.columns import Columns
from askance.inputs.tabular.csv_files import column_key

# Any other braces are text, as in a prompt that shows some JSON. A shell leaves \n as it is typed.
_FIELD = re.compile(r"\{\{|\}\}|\\n|\{(\w[\w .-]*)\}")
_ESCAPES = {"{{": "{", "}}": "}", "\\n": "\n"}


def with_template(inputs: Inputs, columns: Columns) -> Inputs:
    """Give the inputs their prompts. A prompt also serves as the question of a row without one."""
    if (template := columns.template) is None:
        return inputs
    names = dict.fromkeys(filter(None, _FIELD.findall(template)))
    if not names:
        raise AskanceError(
            "--template names no column, so every prompt would be the same; put {question} in it."
        )
    cells = {name: _column(inputs, name, columns) for name in names}
    prompts = [
        _FIELD.sub(lambda m, row=row: _ESCAPES.get(m[0]) or cells[m[1]][row], template)  # type: ignore[misc]
        for row in range(len(inputs))
    ]
    pairs = zip(inputs.all_items(), prompts, strict=True)
    items = [Question(item.context, item.question or prompt) for item, prompt in pairs]
    return replace(inputs, items=items, prompts=prompts)


def _column(inputs: Inputs, name: str, columns: Columns) -> Sequence[str]:
    key, items = column_key(name), inputs.all_items()
    others = {column_key(title): title for title in inputs.other_columns.columns}
    own = {
        "question": [item.question for item in items],
        "context": [item.context for item in items],
        "id": inputs.ids,
    }
    if key in others:
        return [cell_text(cell) or "" for cell in inputs.other_columns.cells(others[key])]
    role = key if key in own else next(iter(columns.find([key])), None)
    if role in own and any(own[role]):
        return inputs.prompts if key == "prompt" and inputs.prompts else own[role]
    if role == "answers":
        raise AskanceError(f"--template has {{{name}}}, which would give the answer away; drop it.")
    present = listing([*(role for role, cells in own.items() if any(cells)), *others], 20)
    raise AskanceError(
        f"--template has {{{name}}}, but {inputs.source} has only {present}; "
        "name one of those, or double the braces to keep them as text."
    )
