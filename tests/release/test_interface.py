"""A program written against release 4515d7f keeps working."""

import json
from pathlib import Path

import pytest
from release import interface

import askance

RELEASED = json.loads(Path(__file__).with_name("interface.json").read_bytes())
NOW = interface.describe()
# The one default that has changed on purpose, as docs/audit.md says.
RELEASED["commands"]["audit"]["rule"]["default"] = "posterior"
next(p for p in RELEASED["functions"]["audit"] if p["name"] == "rule")["default"] = "'posterior'"


@pytest.mark.parametrize("name", RELEASED["functions"])
def test_functions(name):
    assert interface.broken_calls(RELEASED["functions"][name], NOW["functions"][name]) == []


@pytest.mark.parametrize("name", RELEASED["classes"])
def test_classes(name):
    released, now = RELEASED["classes"][name], NOW["classes"][name]
    assert released.keys() <= now.keys()
    for method, signature in released.items():
        assert interface.broken_calls(signature or [], now[method] or []) == [], method


@pytest.mark.parametrize("name", RELEASED["commands"])
def test_commands(name):
    assert interface.broken_flags(RELEASED["commands"][name], NOW["commands"][name]) == []


def test_bad_input_is_still_a_value_error():
    assert issubclass(askance.AskanceError, ValueError)


@pytest.mark.parametrize(
    ("later", "faults"),
    [
        (lambda a=0, b=1, *, c=2, d=3: 0, []),
        (lambda a, b=1: 0, ["c is gone"]),
        (lambda a, b=2, *, c=2: 0, ["b has another default"]),
        (lambda a, *, b=1, c=2: 0, ["b has moved"]),
        (lambda a, b=1, *, c=2, d: 0, ["d is newly required"]),
    ],
)
def test_a_planted_break_of_a_signature_is_seen(later, faults):
    released = interface.signature(lambda a, b=1, *, c=2: 0)
    assert interface.broken_calls(released, interface.signature(later)) == faults


@pytest.mark.parametrize("change", [{"spellings": ["--to"]}, {"default": "x"}, {"required": True}])
def test_a_planted_break_of_a_flag_is_seen(change):
    flags = RELEASED["commands"]["rank"]
    assert len(interface.broken_flags(flags, flags | {"out": flags["out"] | change})) == 1
