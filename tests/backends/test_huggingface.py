import json

import numpy as np
import pytest
import subjects
import torch
import transformers
from PIL import Image

import askance
from askance import AskanceError

TEXTS = [subjects.sentence(length, length) for length in (3, 700, 9)]


@pytest.mark.parametrize(("layer", "block"), [("bert.encoder.layer.0", 1), (0, 1), ("-1", 2)])
def test_a_text_classifier_matches_plain_transformers(text_folder, tmp_path, layer, block):
    store = askance.trace(TEXTS, model=text_folder, layer=layer, out=tmp_path)
    module, tokenizer = askance.load_model(text_folder), subjects.tiny_tokenizer()
    for row, text in enumerate(TEXTS):
        encoded = tokenizer(text, truncation=True, max_length=512, return_tensors="pt")
        output = module(**encoded, output_hidden_states=True)
        assert store.predictions[row] == ["bad", "good"][output.logits.argmax()]
        expected = output.hidden_states[block][0].mean(0).detach()
        np.testing.assert_allclose(store.traces[row], expected, atol=1e-4)


def test_an_image_classifier_matches_plain_transformers(tmp_path):
    torch.manual_seed(0)
    config = transformers.ResNetConfig(embedding_size=4, hidden_sizes=[8], depths=[1])
    module = transformers.ResNetForImageClassification(config).eval()
    processor = transformers.ConvNextImageProcessorPil(size={"shortest_edge": 32})
    (folder := tmp_path / "images").mkdir()
    images = [Image.new("RGB", (40 + n, 50), (80 * n, 9, 200)) for n in range(3)]
    for number, image in enumerate(images):
        image.save(folder / f"{number}.png")
    model = subjects.save(tmp_path / "model", module, processor)
    store = askance.trace(folder, model=model, out=tmp_path / "store")
    expected = module.resnet(**processor(images, return_tensors="pt")).pooler_output
    np.testing.assert_allclose(store.traces, expected.flatten(1).detach(), atol=1e-4)


def test_a_half_precision_checkpoint_loads_in_float32(tmp_path):
    module, tokenizer = subjects.tiny_bert("QuestionAnswering")
    folder = subjects.save(tmp_path, module.bfloat16(), tokenizer)
    assert askance.load_model(folder).dtype == torch.float32


def test_pickled_weights_are_not_opened(tmp_path):
    module, tokenizer = subjects.tiny_bert("QuestionAnswering")
    subjects.save(tmp_path, module, tokenizer)
    (tmp_path / "model.safetensors").unlink()
    torch.save(module.state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(AskanceError, match="safetensors"):
        askance.load_model(tmp_path)
    with pytest.raises(AskanceError, match="does not open"):
        askance.load_model(tmp_path / "pytorch_model.bin")


def test_a_models_own_code_is_not_run(tmp_path):
    config = {"model_type": "novel", "auto_map": {"AutoConfig": "novel.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "novel.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(AskanceError, match="no code of its own"):
        askance.load_model(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_an_untrained_head_is_refused(tmp_path):
    module, tokenizer = subjects.tiny_bert("QuestionAnswering")
    module.qa_outputs = torch.nn.Identity()
    with pytest.raises(AskanceError, match="no weights for qa_outputs"):
        askance.load_model(subjects.save(tmp_path, module, tokenizer))


def test_a_folder_without_a_tokenizer_is_refused(tmp_path):
    subjects.tiny_bert("QuestionAnswering")[0].save_pretrained(tmp_path)
    with pytest.raises(AskanceError, match="tokenizer"):
        askance.rank(subjects.questions(2), model=tmp_path)


def test_a_model_for_another_task_is_refused(qa_folder):
    with pytest.raises(AskanceError, match="takes questions, but inputs holds texts"):
        askance.rank(TEXTS, model=qa_folder)
