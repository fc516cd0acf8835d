"""Each job writes what release 4515d7f wrote. pin.py says when a value may change."""

import json
from pathlib import Path

import pytest
from release import scenarios

NAMES, VALUES = (
    json.loads(Path(__file__).with_name(f"{name}.json").read_bytes())
    for name in ("names", "values")
)


def within_rounding(value):
    if isinstance(value, list):
        return list(map(within_rounding, value))
    return pytest.approx(value, rel=1e-3, abs=2e-4) if isinstance(value, float) else value


@pytest.mark.parametrize("name", NAMES)
def test_names_and_values(name, tmp_path, monkeypatch, plain_pages):
    monkeypatch.chdir(tmp_path)
    scenarios.write_inputs()
    names, values = scenarios.outputs(name)
    for part, released in NAMES[name].items():
        # New columns come after the released ones, which keep their places.
        kept = names[part][: len(released)] if part.endswith(".csv") else names[part]
        assert [entry for entry in kept if entry in released] == released, part
    for key, released in VALUES[name].items():
        assert values[key] == within_rounding(released), key
