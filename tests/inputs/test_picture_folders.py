"""Folders of pictures, held against what Hugging Face's `datasets` makes of them."""

import json
from pathlib import Path

import datasets
import numpy as np
import pytest
import subjects
import torch
from PIL import Image

import askance
from askance import AskanceError
from askance.inputs.columns import Columns
from askance.inputs.images import open_image
from askance.modalities.reading import read_inputs


def draw(folder, *names, size=(8, 8)):
    for number, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", size, 20 * number).save(folder / name)
    return folder


def labels_of(folder):
    inputs = read_inputs(folder, Columns())
    return dict(zip(inputs.ids, inputs.labels, strict=True))


def labels_by_datasets(folder):
    found = {}
    cache = str(folder.parent / "cache")
    for split in datasets.load_dataset("imagefolder", data_dir=folder, cache_dir=cache).values():
        name = getattr(split.features["label"], "int2str", str)
        for row in split.cast_column("image", datasets.Image(decode=False)):
            found[Path(row["image"]["path"]).relative_to(folder).as_posix()] = name(row["label"])
    return found


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)


def test_splits_are_no_classes(tmp_path):
    names = [f"{split}/{label}/1.png" for split in ("train", "val") for label in ("cat", "dog")]
    folder = draw(tmp_path / "pets", *names)
    assert labels_of(folder) == labels_by_datasets(folder)
    assert set(labels_of(folder).values()) == {"cat", "dog"}


def test_a_class_may_be_called_train(tmp_path):
    folder = draw(tmp_path, "train/1.png", "bus/1.png")
    assert set(labels_of(folder).values()) == {"train", "bus"}


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_metadata_gives_the_labels_and_stays_true(tmp_path, suffix):
    folder = draw(tmp_path / "pets", "train/a/1.png", "train/a/2.png", "train/b/3.png")
    pairs = {"a/1.png": "cat", "a/2.png": "dog", "b/3.png": "dog"}.items()
    rows = [{"file_name": name, "label": label, "by": "x"} for name, label in pairs]
    if suffix == "csv":
        subjects.write_csv(folder / "train/metadata.csv", rows)
    else:
        (folder / "train/metadata.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert labels_of(folder) == labels_by_datasets(folder)
    decisions = [
        {"id": "train/a/2.png", "decision": "correct", "label": "cat"},
        {"id": "train/b/3.png", "decision": "remove"},
    ]
    copy = askance.apply(folder, decisions=decisions, out=tmp_path / "out").data
    assert labels_by_datasets(copy) == {"train/a/1.png": "cat", "train/a/2.png": "cat"}


def test_a_corrected_picture_stays_in_its_split(tmp_path):
    folder = draw(tmp_path / "pets", "train/cat/1.png", "val/cat/2.png", "val/dog/3.png")
    decisions = [{"id": "val/cat/2.png", "decision": "correct", "label": "dog"}]
    copy = askance.apply(folder, decisions=decisions, out=tmp_path / "out").data
    assert list(labels_of(copy)) == ["train/cat/1.png", "val/dog/2.png", "val/dog/3.png"]


def test_metadata_reaches_nothing_outside_the_folder(tmp_path):
    folder = draw(tmp_path / "pets", "1.png", "../secret.png")
    (folder / "metadata.csv").write_text("file_name,label\n1.png,a\n../secret.png,b\n")
    with pytest.raises(AskanceError, match=r"line 3, names .*secret\.png, which is no file inside"):
        labels_of(folder)


def test_whatever_pillow_opens_is_read_and_the_rest_is_counted(tmp_path):
    draw(tmp_path, "a/1.pgm", "a/2.tga", "b/3.pcx", "b/4.png")
    (tmp_path / "b/4.png").rename(tmp_path / "b/4")
    (tmp_path / "b/notes.txt").write_text("by day")
    inputs = read_inputs(tmp_path, Columns())
    assert inputs.ids == ["a/1.pgm", "a/2.tga", "b/3.pcx", "b/4"]
    assert inputs.notes == ("Left out 1 files that are no pictures: b/notes.txt.",)


@pytest.mark.parametrize(
    ("number_type", "black", "white"),
    [(np.float32, 0, 1), (np.float32, 0, 255), (np.uint16, 0, 4095), (np.int32, -1000, 3000)],
)
def test_deep_pictures_keep_their_contrast(tmp_path, number_type, black, white):
    ramp = np.linspace(black, white, 16).astype(number_type)
    Image.fromarray(np.tile(ramp, (4, 1))).save(tmp_path / "scan.tif")
    greys = np.asarray(open_image(tmp_path / "scan.tif"))[0, :, 0]
    np.testing.assert_allclose(greys, np.linspace(0, 255, 16), atol=1.01)
    assert "more than 8 bits" in read_inputs(tmp_path, Columns()).notes[0]


@pytest.mark.parametrize("has_encode", [False, True])
def test_a_recheck_feeds_no_new_shape(tmp_path, has_encode):
    draw(tmp_path, *(f"{n}.png" for n in range(5)), size=(64, 32))
    module, shapes = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(3 * 2048, 2)), set()
    module.register_forward_pre_hook(lambda _, arguments: shapes.add(arguments[0].shape[1:]))

    def encode(images):
        return torch.tensor(np.array(images) / 255).permute(0, 3, 1, 2)

    askance.rank(tmp_path, model=askance.Model(module, encode=encode) if has_encode else module)
    assert shapes == {(3, 32, 64)}


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        ([f"{s}/{c}/1.png" for s in ("train", "holdout") for c in "ab"], {"a", "b"}),
        ([f"{s}/{c}/1.png" for s in ("trainset", "testset") for c in "ab"], {"a", "b"}),
        (["test_pos/1.png", "test_neg/1.png"], {"test_pos", "test_neg"}),
        ([f"{c}/{p}/1.png" for c in "ab" for p in ("indoor", "outdoor")], {"a", "b"}),
    ],
)
def test_splits_are_told_from_classes_with_such_names(tmp_path, names, labels):
    assert set(labels_of(draw(tmp_path, *names)).values()) == labels
