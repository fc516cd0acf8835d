import numpy as np
import pytest
from PIL import Image

from askance import AskanceError
from askance.inputs.columns import Columns
from askance.inputs.images import open_image
from askance.modalities.reading import read_inputs


def test_a_sample_keeps_row_numbers_and_their_labels(tmp_path):
    np.savez(tmp_path / "a.npz", inputs=np.arange(50.0)[:, None], labels=np.arange(50.0) + 100)
    inputs = read_inputs(tmp_path / "a.npz", Columns(), sample=5, seed=1)
    assert len(inputs) == 5
    assert inputs.ids == [str(int(value)) for value in inputs.items[:, 0]]
    assert inputs.labels == [str(int(name) + 100) for name in inputs.ids]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"inputs": np.array([{}, {}])}, "pickled objects are never opened"),
        ({"x": np.ones((2, 2))}, "no array named inputs"),
        ({"inputs": np.ones((0, 2))}, "holds no inputs"),
        ({"inputs": [[1, 2], [3, np.nan]]}, "NaN or infinity in row 1"),
        ({"inputs": np.ones((2, 3, 1)), "lengths": [1, 4]}, "row 1 the length 4"),
        ({"inputs": np.ones((2, 3)), "labels": [1]}, r"labels has shape \(1,\)"),
    ],
)
def test_bad_arrays_get_a_cause(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(AskanceError, match=message):
        read_inputs(tmp_path / "a.npz", Columns())


def test_odd_images_open_as_upright_rgb(tmp_path):
    Image.new("CMYK", (4, 4), (0, 255, 255, 0)).save(tmp_path / "cmyk.tif")
    Image.new("RGBA", (4, 4), (0, 0, 0, 0)).save(tmp_path / "clear.png")
    Image.fromarray(np.full((4, 4), 0x8000, np.uint16)).save(tmp_path / "deep.png")
    colours = [
        open_image(tmp_path / n).getpixel((0, 0)) for n in ("cmyk.tif", "clear.png", "deep.png")
    ]
    assert colours == [(255, 0, 0), (255, 255, 255), (128, 128, 128)]
    (exif := Image.Exif())[0x0112] = 6
    Image.new("L", (8, 2)).save(tmp_path / "turned.jpg", exif=exif)
    assert open_image(tmp_path / "turned.jpg").size == (2, 8)


def test_a_truncated_image_is_listed_and_the_rest_go_on(tmp_path):
    noise = np.random.default_rng(0).integers(255, size=(64, 64, 3), dtype=np.uint8)
    for name in ("cat/1.JPEG", "cat/2.jpg", "dog/1.png", "dog/._1.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(noise).save(tmp_path / name)
    (tmp_path / "cat/2.jpg").write_bytes((tmp_path / "cat/2.jpg").read_bytes()[:1500])
    inputs = read_inputs(tmp_path, Columns())
    assert (inputs.ids, inputs.labels) == (["cat/1.JPEG", "dog/1.png"], ["cat", "dog"])
    assert inputs.notes == ("Left out cat/2.jpg: it cannot be read.",)
