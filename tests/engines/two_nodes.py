"""Every job on a Ray of two nodes, against the local engine. test_ray.py runs this."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest
import subjects

import askance
from askance.jobs.rank import scoring

assert len(Path("/proc/net/route").read_text().splitlines()) <= 1, "there must be no network"
os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
os.chdir(sys.argv[1])
scoring._CHUNK_ROWS = 100
Path("m.py").write_text("""
import os, pathlib, subjects, sys, time

def build(seed=0):
    model, calls = subjects.perceptron(seed), []
    if ray := sys.modules.get("ray._private.worker"):
        if ray.global_worker.mode == ray.WORKER_MODE:
            folder = pathlib.Path(__file__).parent
            with (folder / "loads").open("a") as log:
                print(ray.global_worker.current_node_id.hex(), file=log)
            while len(set((folder / "loads").read_text().split())) < 2:
                time.sleep(0.1)

            def die_once(*_):
                calls.append(1)
                if len(calls) == 12 and not (folder / "killed").exists():
                    (folder / "killed").touch()
                    os.kill(os.getpid(), 9)

            model.register_forward_hook(die_once)
    return model
""")


def same(job, *arguments, **options):
    there, here = (
        job(*arguments, **options, **engine).to_dict() for engine in ({"address": "auto"}, {})
    )
    assert len(next(iter(here.values()))) > 0
    for name, cells in here.items():
        expected = pytest.approx(cells, rel=1e-5) if isinstance(cells[0], float) else cells
        assert there[name] == expected, name


def main():
    import ray
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "object_store_memory": 100 << 20, "include_dashboard": False}
    cluster = Cluster(initialize_head=True, head_node_args=node)
    try:
        cluster.add_node(**node)
        ray.init(cluster.address)
        inputs, known = subjects.points(600), subjects.points(300, 1)
        reference = askance.trace(known, model="m.py:build", out="reference")
        same(
            askance.rank,
            inputs,
            model="m.py:build",
            reference=reference,
            scores="lsa",
            batch_size=10,
        )
        loads = Path("loads").read_text().split()
        assert Path("killed").exists()
        assert len(set(loads)) == 2
        assert len(loads) <= 3  # once an actor, and once more after the kill
        same(askance.audit, inputs, model=subjects.perceptron(1), labels=np.arange(600) % 3)
        same(askance.fuzz, inputs[:200], model=subjects.perceptron())
    finally:
        ray.shutdown()
        cluster.shutdown()
    print("equal")


main()
