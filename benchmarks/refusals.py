"""How long the command line takes to refuse inputs that are past a limit.

Usage: python benchmarks/refusals.py
"""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import best_times, report

FILES = {
    "ids.csv": "text,label\n" + "".join(f"word{n} and more,class {n}\n" for n in range(5000)),
    "cell.csv": "text,label\na,b\n" + "x " * 25_000_000 + ",c\n",
    "wide.csv": "label," + ",".join(f"prob_{n}" for n in range(100_000)) + "\n" + "0," * 100_000,
    "top.csv": "label,top1_class,top1_prob\n0,0,0.9\n1,1000000000,0.9\n",
    "two.csv": "label,a,b\n0,0.9,0.1\n1,0.2,0.8\n",
    "names.txt": "cat\ndog\n" * 2500,
}
COMMANDS = {
    "5,000 rows with 5,000 labels": "audit ids.csv",
    "A 50 MB cell": "audit cell.csv",
    "100,000 class columns": "audit --predictions wide.csv",
    "A class number of 10⁹": "audit --predictions top.csv",
    "5,000 classes of two names, in an audit": "audit --predictions two.csv --classes names.txt",
    "5,000 classes of two names, in a taxonomy": "taxonomy names.txt",
}


def run(folder: str, command: str, status: int) -> None:
    arguments = [sys.executable, "-m", "askance", *command.split()]
    done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True)
    assert done.returncode == status, done.stderr


def main() -> None:
    with TemporaryDirectory() as folder:
        for name, content in FILES.items():
            Path(folder, name).write_text(content)
        times = best_times(
            3,
            absent=partial(run, folder, "audit absent.csv", 2),
            **{what: partial(run, folder, command, 2) for what, command in COMMANDS.items()},
        )
    print(f"Refusing a path that does not exist takes {(least := times.pop('absent')):.2f} s")
    for what, seconds in times.items():
        report(f"{what} ({seconds / least:.1f} × that)", seconds, "s", "< 2", seconds < 2)


if __name__ == "__main__":
    main()
