"""Tiny models of the main Hugging Face families, held against their own pipelines."""

import numpy as np
import pytest
import subjects
import tokenizers
import torch
import transformers
from PIL import Image
from scipy.special import softmax

import askance

SPECIAL = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
IDS = {"vocab_size": 204, "bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
ENCODER = {
    "hidden_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 16,
    "initializer_range": 0.3,
}
BART = {
    f"{side}_{key}": value
    for side in ("encoder", "decoder")
    for key, value in {"layers": 1, "attention_heads": 2, "ffn_dim": 16}.items()
}
GPT2 = {"n_embd": 16, "n_layer": 1, "n_head": 2, "initializer_range": 0.3}
T5 = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "decoder_start_token_id": 1}
XLNET = {"d_model": 16, "n_layer": 1, "n_head": 2, "d_inner": 16, "initializer_range": 0.3}
# Each has its type, its config, what its tokenizer puts around a text, and that one's settings.
TEXT_FAMILIES = {
    "bert": ("bert", ENCODER, "<s> $A </s>", {}),
    "bert that says to pad left": ("bert", ENCODER, "<s> $A </s>", {"padding_side": "left"}),
    "roberta": ("roberta", ENCODER, "<s> $A </s>", {}),
    "deberta": ("deberta-v2", ENCODER | {"pooler_hidden_size": 16}, "<s> $A </s>", {}),
    "xlnet": ("xlnet", XLNET, "$A </s> <s>", {"padding_side": "left"}),
    "gpt2 with no padding": ("gpt2", GPT2 | {"pad_token_id": None}, "$A", {"pad_token": None}),
    "gpt2 padded by its end": ("gpt2", GPT2 | {"pad_token_id": 2}, "$A", {"pad_token": "</s>"}),
    "gpt2 with half a mend": ("gpt2", GPT2 | {"pad_token_id": None}, "$A", {"pad_token": "</s>"}),
    "bart": ("bart", BART | {"d_model": 16, "init_std": 0.3}, "<s> $A </s>", {}),
    "t5": ("t5", T5, "$A </s>", {}),
}
TEXTS = [*(subjects.sentence(n, n) for n in (1, 17, 4, 9)), "w1 </s> w2", "w3 w4 </s>"]


def tokenizer_of(template, settings):
    vocabulary = {word: n for n, word in enumerate([*SPECIAL.values(), *subjects.WORDS])}
    core = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "<unk>"))
    core.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    core.post_processor = tokenizers.processors.TemplateProcessing(
        template, special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    return transformers.PreTrainedTokenizerFast(tokenizer_object=core, **SPECIAL | settings)


def built(loader, model_type, settings):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(model_type, **settings, num_labels=3)
    return loader.from_config(config).eval()


def by_pipeline(pipeline, inputs):
    answers = (pipeline(each, top_k=3) for each in inputs)
    return np.array([[c["score"] for c in sorted(a, key=lambda c: c["label"])] for a in answers])


def check_agreement(expected, inputs, model, folder):
    assert np.ptp(expected, axis=0).max() > 0.003  # or any feeding would pass
    for size in (1, 8):
        store = askance.trace(inputs, model=model, batch_size=size, out=folder / str(size))
        chances = softmax(np.load(store.path / "scores.npy"), axis=1)
        np.testing.assert_allclose(chances, expected, atol=2e-5)
        assert store.summary["notes"] == []


@pytest.mark.parametrize("family", TEXT_FAMILIES)
def test_text_probabilities_are_the_pipelines(tmp_path, family):
    model_type, settings, *tokenising = TEXT_FAMILIES[family]
    module = built(transformers.AutoModelForSequenceClassification, model_type, IDS | settings)
    tokenizer = tokenizer_of(*tokenising)
    pipeline = transformers.pipeline("text-classification", module, tokenizer=tokenizer)
    expected = by_pipeline(pipeline, TEXTS)
    config, padding = module.config.to_dict(), (tokenizer.pad_token, tokenizer.padding_side)
    check_agreement(expected, TEXTS, (module, tokenizer), tmp_path)
    assert module.config.to_dict() == config
    assert (tokenizer.pad_token, tokenizer.padding_side) == padding


SQUARE = {"size": {"height": 32, "width": 32}}
EFFICIENT = {"width_coefficient": 0.1, "depth_coefficient": 0.1, "hidden_dim": 128}
IMAGE_FAMILIES = {
    "vit": (ENCODER | {"image_size": 32, "patch_size": 8}, "ViT", SQUARE),
    "resnet": (
        {"embedding_size": 4, "hidden_sizes": [8], "depths": [1]},
        "ConvNext",
        {"size": {"shortest_edge": 32}},
    ),
    "efficientnet": (EFFICIENT | {"initializer_range": 0.3}, "EfficientNet", SQUARE),
}


def image_family(family, folder):
    settings, name, sizes = IMAGE_FAMILIES[family]
    module = built(transformers.AutoModelForImageClassification, family, settings)
    processor = getattr(transformers, f"{name}ImageProcessorPil")(**sizes)
    generator, images = np.random.default_rng(0), []
    folder.mkdir()
    for number in range(5):
        pixels = generator.integers(50 * number + 40, size=(40, 33 + 9 * number, 3), dtype=np.uint8)
        images.append(Image.fromarray(pixels))
        images[-1].save(folder / f"{number}.png")
    for norm in module.modules():  # untrained, so many layers would pass on nothing of a picture
        if isinstance(norm, torch.nn.BatchNorm2d):
            norm.reset_parameters()
            norm.momentum = 1.0
    module.train()(**processor(images, return_tensors="pt"))
    return module.eval(), processor, images


@pytest.mark.parametrize("family", IMAGE_FAMILIES)
def test_image_probabilities_are_the_pipelines(tmp_path, family):
    module, processor, images = image_family(family, tmp_path / "images")
    pipeline = transformers.pipeline("image-classification", module, image_processor=processor)
    folder = subjects.save(tmp_path / "model", module, processor)
    check_agreement(by_pipeline(pipeline, images), tmp_path / "images", folder, tmp_path)


@pytest.mark.parametrize("family", IMAGE_FAMILIES)
def test_fuzzing_starts_from_the_processors_pixels(tmp_path, family):
    module, processor, images = image_family(family, tmp_path / "images")
    fed = []
    module.register_forward_pre_hook(lambda _, arguments: fed.append(arguments[0].detach()))
    askance.fuzz(tmp_path / "images", model=(module, processor), budget=40)
    everything = torch.cat(fed)  # the originals, among trials and mutants
    expected = processor(images, return_tensors="pt")["pixel_values"]
    gaps = (everything[:, None] - expected).abs().flatten(2).amax(2)
    assert gaps.amin(0).max() < 1e-4
