"""Pin the values of some scenarios anew.

Usage, in tests/: python -m release.pin SCENARIO...
Do so only in a commit that says which better method or corrected result changed the values.
interface.json, names.json and stored/ are the release's own, and never change.
"""

import json
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from release import scenarios

HERE = Path(__file__).absolute().parent


def write(path, groups):
    """Write a dict of dicts with one entry a line, so that a diff shows which have changed."""
    blocks = (
        f"{json.dumps(name)}: {{\n"
        + ",\n".join(f" {json.dumps(key)}: {json.dumps(value)}" for key, value in group.items())
        + "\n}"
        for name, group in groups.items()
    )
    path.write_text("{\n" + ",\n".join(blocks) + "\n}\n")


def in_a_fresh_folder(name):
    with TemporaryDirectory() as folder, chdir(folder):
        scenarios.write_inputs()
        return scenarios.outputs(name)


if __name__ == "__main__":
    pinned = json.loads((HERE / "values.json").read_bytes())
    write(HERE / "values.json", pinned | {n: in_a_fresh_folder(n)[1] for n in sys.argv[1:]})
