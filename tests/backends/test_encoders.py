"""An encoder's features are those that its makers take from it."""

import json

import numpy as np
import pytest
import subjects
import torch
import transformers
from PIL import Image
from safetensors.torch import save_file

import askance

SMALL = {
    "hidden_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 16,
}
VISION = SMALL | {"image_size": 32, "patch_size": 8}
TEXT = SMALL | {"vocab_size": 209, "max_position_embeddings": 24, "pad_token_id": 0}
TEXT |= {"bos_token_id": 2, "eos_token_id": 3}
TEXTS = [subjects.sentence(2 + n, n) for n in range(12)]
PROCESSOR = transformers.ViTImageProcessorPil(size={"height": 32, "width": 32})
IMAGES = [
    Image.fromarray(pixels)
    for pixels in np.random.default_rng(0).integers(256, size=(12, 32, 32, 3), dtype=np.uint8)
]


@pytest.fixture(autouse=True)
def seeded(plain_pages):
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def features(inputs, encoder, out):
    askance.audit(inputs, labels=[0, 1] * 6, encoder=encoder, out=out)
    return np.load(next(out.glob("traces/encoder-*/scores.npy")))


def alone(text, **options):
    return subjects.tiny_tokenizer()(
        text, return_tensors="pt", return_token_type_ids=False, **options
    )


@pytest.mark.parametrize(("family", "padding"), [("CLIP", False), ("Siglip", "max_length")])
def test_two_towers_give_their_own_embeddings(tmp_path, family, padding):
    config = getattr(transformers, f"{family}Config")(text_config=TEXT, vision_config=VISION)
    module = getattr(transformers, f"{family}Model")(config).eval()
    expected = module.get_image_features(**PROCESSOR(IMAGES, return_tensors="pt")).pooler_output
    folder = subjects.save(tmp_path / "model", module, PROCESSOR)
    np.testing.assert_allclose(features(IMAGES, folder, tmp_path / "a"), expected, atol=1e-5)
    encoded = (alone(text, padding=padding, max_length=24) for text in TEXTS)
    expected = torch.cat([module.get_text_features(**each).pooler_output for each in encoded])
    found = features(TEXTS, (module, subjects.tiny_tokenizer()), tmp_path / "b")
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("name", ["T5EncoderModel", "T5ForConditionalGeneration"])
def test_t5_gives_the_mean_of_its_encoder(tmp_path, name):
    config = transformers.T5Config(vocab_size=209, d_model=16, d_kv=8, d_ff=16, num_layers=1)
    module = getattr(transformers, name)(config).eval()
    expected = torch.cat([module.encoder(**alone(t)).last_hidden_state.mean(1) for t in TEXTS])
    folder = subjects.save(tmp_path / "model", module, subjects.tiny_tokenizer())
    np.testing.assert_allclose(features(TEXTS, folder, tmp_path / "a"), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("declared", "pool"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda h: h[0]),
        ({"pooling_mode": "lasttoken", "include_prompt": True}, lambda h: h[-1]),
        ({"pooling_mode_max_tokens": True}, lambda h: h.amax(0)),
    ],
    ids=["cls", "last", "max"],
)
def test_sentence_transformers_are_pooled_as_they_declare(tmp_path, declared, pool):
    module = transformers.BertModel(transformers.BertConfig(**TEXT)).eval()
    folder = subjects.save(tmp_path / "model", module, subjects.tiny_tokenizer())
    dense = {"in_features": 16, "out_features": 5, "activation_function": "torch.nn.Tanh"}
    steps = {"Transformer": None, "Pooling": declared, "Dense": dense, "Normalize": None}
    listed = [{"path": name, "type": f"sentence_transformers.models.{name}"} for name in steps]
    (folder / "modules.json").write_text(json.dumps(listed))
    for name in ("Pooling", "Dense"):
        (folder / name).mkdir()
        (folder / name / "config.json").write_text(json.dumps(steps[name]))
    save_file({"linear.weight": (weight := torch.randn(5, 16))}, folder / "Dense/model.safetensors")
    pooled = torch.stack([pool(module(**alone(text)).last_hidden_state[0]) for text in TEXTS])
    expected = torch.nn.functional.normalize(torch.tanh(pooled @ weight.T))
    np.testing.assert_allclose(features(TEXTS, folder, tmp_path / "a"), expected, atol=1e-5)


def test_vit_mae_sees_every_patch(tmp_path):
    module = transformers.ViTMAEModel(transformers.ViTMAEConfig(**VISION)).eval()
    folder = subjects.save(tmp_path / "model", module, PROCESSOR)
    unmasked = transformers.ViTMAEModel.from_pretrained(folder, mask_ratio=0.0)
    hidden = unmasked(**PROCESSOR(IMAGES, return_tensors="pt")).last_hidden_state
    expected = torch.cat([hidden[:, 0], hidden[:, 1:].mean(1)], dim=1)
    np.testing.assert_allclose(features(IMAGES, folder, tmp_path / "a"), expected, atol=1e-5)
