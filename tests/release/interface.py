"""The public names, signatures and flags, as plain data."""

import dataclasses
import inspect

import typer

import askance
from askance.cli.app import app


def signature(function):
    return [
        {"name": p.name, "kind": p.kind.name}
        | ({} if p.default is p.empty else {"default": repr(p.default)})
        for p in inspect.signature(function).parameters.values()
    ]


def describe_class(kind):
    """A result is built by its job alone, so its constructor is no part of the interface."""
    own = [base for base in kind.__mro__ if base.__module__.startswith("askance")]
    names = {name for base in own for name in vars(base)}
    if dataclasses.is_dataclass(kind):
        names |= {field.name for field in dataclasses.fields(kind)}
    public = {name for name in names if name[0] != "_"}
    public |= names & {"__len__", "__fspath__", "_repr_html_"}
    if "__init__" in names and "summary" not in names and kind is not askance.Demo:
        public.add("__init__")
    methods = {name: getattr(kind, name, None) for name in sorted(public)}
    return {name: signature(m) if inspect.isfunction(m) else None for name, m in methods.items()}


def describe_flag(flag):
    return {
        "spellings": flag.opts + flag.secondary_opts if flag.opts[0][0] == "-" else [],
        "default": None if flag.default is None else str(flag.default),
        "required": flag.required,
        "values": 0 if getattr(flag, "is_flag", False) else flag.nargs,
        "repeats": flag.multiple,
    }


def describe():
    public = {name: getattr(askance, name) for name in askance.__all__}
    program = typer.main.get_command(app)
    return {
        "functions": {n: signature(f) for n, f in public.items() if inspect.isfunction(f)},
        "classes": {n: describe_class(k) for n, k in public.items() if inspect.isclass(k)},
        "commands": {
            name: {flag.name: describe_flag(flag) for flag in command.params}
            for name, command in {"askance": program, **program.commands}.items()
        },
    }


def broken_calls(released, now):
    """List how a call that fitted the `released` signature could fail, or mean another thing."""
    current = {parameter["name"]: parameter for parameter in now}
    faults = []
    for place, old in enumerate(released):
        new = current.pop(old["name"], None)
        if new is None:
            faults.append(f"{old['name']} is gone")
        elif "default" in old and new.get("default") != old["default"]:
            faults.append(f"{old['name']} has another default")
        elif old["kind"] != "KEYWORD_ONLY" and (new["kind"], now.index(new)) != (
            old["kind"],
            place,
        ):
            faults.append(f"{old['name']} has moved")
    return faults + [
        f"{name} is newly required" for name, p in current.items() if "default" not in p
    ]


def broken_flags(released, now):
    """List how a command line that fitted the `released` flags could fail, or change meaning."""
    faults = []
    for name, old in released.items():
        new = now.get(name)
        if new is None or not set(old["spellings"]) <= set(new["spellings"]):
            faults.append(f"{name} is gone")
        elif (old["default"], old["values"]) != (new["default"], new["values"]):
            faults.append(f"{name} has another default, or takes other values")
        elif new["required"] > old["required"] or new["repeats"] < old["repeats"]:
            faults.append(f"{name} is stricter")
    return faults + [f"{n} is newly required" for n in now.keys() - released if now[n]["required"]]
