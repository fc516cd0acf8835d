"""A model that cannot be used is refused by its real cause, and the advice works."""

import json
import os
import subprocess
import sys
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import subjects
import torch
import transformers

import askance
from askance import AskanceError

TEXTS = [subjects.sentence(4, n) for n in range(12)]


@pytest.mark.parametrize(
    ("files", "given", "message"),
    [
        (["adapter_config.json"], "", r"PEFT adapter.*merge_and_unload"),
        (["saved_model.pb"], "", "TensorFlow SavedModel"),
        (["1/saved_model.pb"], "", "TensorFlow SavedModel"),
        (["checkpoint-9/config.json"], "", "pass a model inside it, such as .*checkpoint-9"),
        (["config.json", "model.safetensors"], "model.safetensors", "pass the folder"),
        (["predictions.csv"], "predictions.csv", "a file of data.*--predictions"),
    ],
)
def test_what_a_path_holds_is_named(tmp_path, files, given, message):
    for name in files:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("{}")
    with pytest.raises(AskanceError, match=message):
        askance.load_model(tmp_path / given)


def test_a_token_tagger_can_lend_its_features_as_the_refusal_says(tmp_path):
    folder = subjects.save(tmp_path, *subjects.tiny_bert("TokenClassification"))
    with pytest.raises(AskanceError, match=r"is a token tagger.*--encoder"):
        askance.rank(TEXTS, model=folder)
    assert len(askance.audit(TEXTS, labels=[0, 1] * 6, encoder=folder)) == 12


@pytest.fixture
def hub(tmp_path):
    """A hub on this machine. Its us/model has two revisions, whose classes have other names."""
    commits = {"main": "a" * 40, "old": "b" * 40}
    for name, commit in commits.items():
        model = subjects.tiny_bert("SequenceClassification", id2label={0: name, 1: f"{name}!"})
        subjects.save(tmp_path / commit, *model)

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            _, owner, name, _, revision, file = [*self.path.split("/", 5), "", "", ""][:6]
            commit = commits.get(revision, revision)
            path, status, headers = tmp_path / commit / file, 200, {"X-Repo-Commit": commit}
            if owner == "api":
                return self.reply(200, {}, b"[]" if "/tree/" in self.path else b"{}")
            if name != "model":
                status, code = (401, "GatedRepo") if name == "gated" else (404, "RepoNotFound")
            elif not path.is_file():
                status = 404
                code = "EntryNotFound" if commit in commits.values() else "RevisionNotFound"
            if status != 200:
                return self.reply(status, headers | {"X-Error-Code": code}, b"")
            body = path.read_bytes()
            return self.reply(200, headers | {"ETag": f'"{sha256(body).hexdigest()}"'}, body)

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def reply(self, status, headers, body):
            self.send_response(status)
            for header in (headers | {"Content-Length": str(len(body))}).items():
                self.send_header(*header)
            self.end_headers()
            return body

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


ASKING = """
import askance, huggingface_hub, json
def answer(name):
    try:
        return askance.rank(["w1 w2"], model=name).predictions[0]
    except askance.AskanceError as error:
        return str(error)
answers = {name: answer(f"us/{name}") for name in ("model", "model@old", "model@no", "gated", "no")}
huggingface_hub.constants.HF_HUB_OFFLINE = True
print(json.dumps(answers | {"offline": answer("us/other")}))
"""


def test_the_hubs_refusals_and_revisions(hub, tmp_path):
    environment = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
    environment |= {"HF_ENDPOINT": hub, "HF_HOME": str(tmp_path / "home"), "NO_PROXY": "127.0.0.1"}
    command = [sys.executable, "-c", ASKING]
    answers = json.loads(subprocess.check_output(command, env=environment, text=True))
    assert (answers["model"].strip("!"), answers["model@old"].strip("!")) == ("main", "old")
    assert "has no revision no" in answers["model@no"]
    assert "is gated" in answers["gated"]
    assert "neither a folder nor a model" in answers["no"]
    assert "hub cannot be reached" in answers["offline"]


@pytest.mark.parametrize("how", ["wrapped", "in place", "a part"])
def test_a_compiled_model_gives_what_the_plain_one_gives(tmp_path, how):
    inputs, model = subjects.sequences(20), subjects.Reader()
    expected = askance.trace(inputs, model=model, out=tmp_path / "plain").traces
    coverage = askance.cover(inputs, model=model).coverage
    if how == "wrapped":
        model = torch.compile(model)
    elif how == "in place":
        model.compile()
    else:
        model.head = torch.compile(model.head)
    found = askance.trace(inputs, model=model, out=tmp_path / "compiled").traces
    np.testing.assert_array_equal(found, expected)
    assert askance.cover(inputs, model=model).coverage == coverage


def test_a_compiled_hugging_face_model_is_still_one():
    module, tokenizer = subjects.tiny_bert("SequenceClassification")
    plain = askance.rank(TEXTS, model=(module, tokenizer))
    assert askance.rank(TEXTS, model=(torch.compile(module), tokenizer)).ids == plain.ids


def test_an_exported_model_gets_a_remedy():
    program = torch.export.export(subjects.perceptron(), (torch.ones(2, 4),))
    for model in (program, program.module()):
        with pytest.raises(AskanceError, match="as it was before exporting"):
            askance.rank(subjects.points(9), model=model)


def test_a_traced_graph_is_no_export():
    inputs, model = subjects.points(9), subjects.perceptron()
    graph = torch.fx.symbolic_trace(model)
    assert askance.rank(inputs, model=graph).ids == askance.rank(inputs, model=model).ids


def test_an_image_regressor_is_one(tmp_path):
    config = transformers.ResNetConfig(
        embedding_size=4, hidden_sizes=[8], depths=[1], num_labels=3, problem_type="regression"
    )
    module, pixels = transformers.ResNetForImageClassification(config), np.ones((2, 3, 16, 16))
    summary = askance.trace(pixels, model=module, out=tmp_path).summary
    assert summary["model"]["task"] == "regress"


def test_a_hugging_face_models_one_output_is_a_logit():
    module, tokenizer = subjects.tiny_bert("SequenceClassification", num_labels=1)
    torch.nn.init.zeros_(module.classifier.weight)
    torch.nn.init.constant_(module.classifier.bias, 0.2)
    ranking = askance.rank(TEXTS, model=(module, tokenizer))
    assert set(ranking.predictions) == {"1"}
    np.testing.assert_allclose(ranking.confidence, 1 / (1 + np.exp(-0.2)), rtol=1e-6)


def test_a_multi_label_model_is_ranked_and_fuzzed_as_one_but_is_no_expert_on_classes():
    model = subjects.tiny_bert("SequenceClassification", problem_type="multi_label_classification")
    for job in (askance.rank, askance.fuzz):
        assert job(TEXTS, model=model).summary["model"]["task"] == "multilabel"
    with pytest.raises(AskanceError, match="multi-label"):
        askance.audit(TEXTS, labels=[0, 1] * 6, model=[model])


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_scripted_module_audits_as_the_plain_one():
    plain, points, labels = subjects.perceptron(0), subjects.points(12), [0, 1, 2] * 4
    found = [
        askance.audit(points, labels=labels, model=m) for m in (plain, torch.jit.script(plain))
    ]
    assert found[0].to_dict() == found[1].to_dict()
