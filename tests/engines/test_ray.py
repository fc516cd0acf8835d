"""Ray asks cloud metadata addresses as it starts, so it only ever runs with loopback alone."""

from pathlib import Path

import pytest
import subjects

import askance
from askance import AskanceError

LOCAL_RAY = """
import os, subjects, askance, numpy as np, torch
inputs, model = subjects.points(600), subjects.perceptron()

def check(_, arguments):
    import ray
    if ray.is_initialized():
        assert ray.util.get_node_ip_address() == "127.0.0.1"
        assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0"

model.register_forward_pre_hook(check)
inputs[77] = 3e38
model[0].weight.data.fill_(9)
try:
    askance.rank(inputs, model=model, engine="ray")
except askance.AskanceError as error:
    print(error)
"""


BLACK_BOXES = """
import os, pathlib, sys, askance, ray, tabular
from skl2onnx import to_onnx
os.chdir(sys.argv[1])
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
frame, model = tabular.loans(70), tabular.pipeline()
example = frame[["Age", "net income"]][:1].astype("float32").assign(job="clerk")
pathlib.Path("m.onnx").write_bytes(to_onnx(model, example).SerializeToString())
pathlib.Path("m.py").write_text("from tabular import pipeline")
function = askance.Model(lambda rows: model.predict_proba(rows), classes=["no", "yes"])
ray.init(num_cpus=2, include_dashboard=False, _node_ip_address="127.0.0.1")
address = ray.get_runtime_context().gcs_address
for job, options in (
    (askance.rank, {"model": "m.py:pipeline", "expert": [function, "m.onnx"], "batch_size": 9}),
    (askance.audit, {"model": model}),
    (askance.fuzz, {"model": function}),
):
    assert job(frame, **options).to_dict() == job(frame, address=address, **options).to_dict()
print("equal")
"""


def without_network(*arguments):
    pytest.importorskip("ray")
    return subjects.in_namespace("--net", "ip link set lo up", *arguments)


def test_two_nodes_and_a_killed_worker_give_the_local_results(tmp_path):
    assert "equal" in without_network(Path(__file__).with_name("two_nodes.py"), tmp_path)


def test_a_local_ray_keeps_to_loopback_and_passes_bad_input_on():
    assert "NaN or infinity for row 77" in without_network("-c", LOCAL_RAY)


@pytest.mark.slow
def test_black_boxes_give_the_local_results_on_a_table(tmp_path):
    assert "equal" in without_network("-c", BLACK_BOXES, tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"engine": "spark"}, "'spark' is unknown"),
        ({"engine": "local", "address": "x"}, "leave out"),
    ],
)
def test_bad_engines(options, message):
    with pytest.raises(AskanceError, match=message):
        askance.rank(subjects.points(5), model=subjects.perceptron(), **options)
