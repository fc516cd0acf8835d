"""Audits that run models, or build experts of their own."""

import json

import numpy as np
import pytest
import subjects
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from torch import nn

import askance
from askance import AskanceError
from askance.auditing import heads
from askance.core.folds import assign_folds

COLOURS = {"blue": (0, 0, 255), "green": (0, 255, 0), "red": (255, 0, 0)}


def reviews(count=200):
    words = [["awful", "dull"], ["great", "fun"]]
    return [
        {
            "id": f"r{n}",
            "text": f"{subjects.sentence(4, n)} {' '.join(words[n % 2])}",
            "label": ["bad", "good"][n % 2],
        }
        for n in range(count)
    ]


def test_a_table_needs_no_model_and_the_heads_are_kept(tmp_path, monkeypatch):
    rows = reviews()
    rows[7]["label"], rows[40]["label"], rows[42]["label"] = "bad", "good", "BAD"
    audit = askance.audit(rows, out=tmp_path)
    assert set(audit.ids[:2]) == {"r7", "r40"}
    assert audit.kinds[:3] == ["wrong_label", "wrong_label", "fine"]
    table = subjects.read_csv(tmp_path / "findings.csv")
    assert list(table[0])[:6] == ["id", "score", "kind", "given", "suggested", "reason"]
    assert [row["id"] for row in table] == audit.ids
    assert json.loads((tmp_path / "summary.json").read_text())["kinds"]["wrong_label"] == 2
    monkeypatch.setattr(heads, "LogisticRegression", None)
    assert askance.audit(rows, out=tmp_path).ids == audit.ids


def test_no_head_sees_the_label_that_it_judges_even_through_a_copy():
    generator = np.random.default_rng(0)
    noise, labels = generator.normal(size=(150, 300)), generator.integers(2, size=150)
    audit = askance.audit(np.tile(noise, (3, 1)), labels=np.tile(labels, 3))
    assert audit.summary["experts"][0]["accuracy"] < 0.62


@given(st.integers(0, 999))
def test_folds_are_even_and_keep_linked_rows_together(seed):
    labels = np.random.default_rng(seed).integers(3, size=60)
    folds = assign_folds(labels, [np.array([3, 9, 20]), np.array([20, 41])], seed)
    assert len(set(folds[[3, 9, 20, 41]])) == 1
    plain = assign_folds(labels, [], seed)
    assert all(np.ptp(np.bincount(plain[labels == n], minlength=5)) <= 1 for n in range(3))


def test_duplicates_with_different_labels_are_findings():
    rows = reviews()
    rows.append({"id": "copy", "text": f"  {rows[3]['text'].upper()}", "label": "bad"})
    audit = askance.audit(rows)
    assert (audit.ids[:2], audit.suggested[0]) == (["copy", "r3"], "good")
    assert audit.reasons[0].startswith("Its duplicate r3 is labelled good.")
    assert audit.kinds[:2] == ["wrong_label", "unclear_input"]
    assert audit.summary["conflicting_duplicates"] == 1


def test_saved_features_and_text_encoders_are_experts(tmp_path, text_folder):
    rows = reviews(60)
    np.save(tmp_path / "f.npy", np.eye(2)[np.arange(60) % 2] + subjects.points(60)[:, :2] / 99)
    audit = askance.audit(rows, features=tmp_path / "f.npy", encoder=text_folder, model=text_folder)
    accuracy = {expert["name"]: expert["accuracy"] for expert in audit.summary["experts"]}
    assert accuracy[f"head on {tmp_path}/f.npy"] == 1
    assert {str(text_folder), f"head on {text_folder}", "head on tf-idf words"} < accuracy.keys()


@pytest.fixture
def pictures(tmp_path):
    """No folder for green, the middle class; one red picture filed as blue; one broken file."""
    folder = tmp_path / "pictures"
    for label in ("blue", "red"):
        (folder / label).mkdir(parents=True)
        for number in range(8):
            Image.new("RGB", (32 + number, 32), COLOURS[label]).save(
                folder / f"{label}/{number}.png"
            )
    Image.new("RGB", (50, 32), COLOURS["red"]).save(folder / "blue/misfiled.png")
    (folder / "red/broken.png").write_bytes(b"\x89PNG")
    return folder


def colour_model(classes=tuple(COLOURS)):
    """Names the strongest colour in the central square, over a pull towards blue."""

    def encode(images):
        pixels = np.array([ImageOps.fit(image, (16, 16)) for image in images], float)
        return torch.tensor(pixels.mean(axis=(1, 2))[:, ::-1] / 4 + [3, 0, 0])

    return askance.Model(nn.Identity(), encode=encode, classes=classes)


def test_classes_come_from_folder_names_and_a_cropped_object_is_told_from_a_wrong_label(pictures):
    edges = Image.new("RGB", (96, 32), COLOURS["red"])
    edges.paste((0, 0, 0), (32, 0, 64, 32))
    edges.save(pictures / "red/edges.png")
    audit = askance.audit(pictures, model=colour_model())
    found = dict(zip(audit.ids, zip(audit.kinds, audit.suggested, strict=True), strict=True))
    assert found["blue/misfiled.png"] == ("wrong_label", "red")
    assert found["red/edges.png"] == ("cropped_away", "red")
    assert audit.summary["kinds"]["fine"] == 16
    assert audit.summary["notes"][0] == "Left out red/broken.png: it cannot be read."
    with pytest.raises(AskanceError, match="labels blue, red are not among the 3 classes"):
        askance.audit(pictures, model=colour_model(None))


def test_an_image_encoder_needs_no_classifier(pictures, tmp_path):
    torch.manual_seed(0)
    config = transformers.ViTConfig(
        hidden_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=8,
        image_size=32,
    )
    processor = transformers.ViTImageProcessorPil(size={"height": 32, "width": 32})
    encoder = subjects.save(tmp_path / "vit", transformers.ViTModel(config, False), processor)
    assert askance.audit(pictures, encoder=encoder).ids[0] == "blue/misfiled.png"
    with pytest.raises(AskanceError, match="pass --encoder"):
        askance.audit(pictures)


def test_too_little_to_learn_from_is_said():
    with pytest.raises(AskanceError, match="at least 2 classes and 5 distinct inputs"):
        askance.audit(reviews(4))
    rows = [*reviews(40), {"id": "typo", "text": "great fun", "label": "goood"}]
    audit = askance.audit(rows)
    assert (audit.ids[0], audit.suggested[0]) == ("typo", "good")
    assert "goood" in audit.summary["notes"][0]


def test_a_timm_model_on_imagenet_folders(data):
    pytest.importorskip("timm", reason="the timm extra is not installed")
    folder, name = data / "imagenet/val_images", "timm/resnet18.a1_in1k"
    audit = askance.audit(folder, model=name, sample=40)
    assert audit.summary["classes"] == 1000
    assert audit.summary["experts"][0]["accuracy"] > 0.6
