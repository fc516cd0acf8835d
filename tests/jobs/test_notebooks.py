"""Objects in, and data frames and displays out."""

import datasets
import numpy as np
import pandas as pd
import pytest
import subjects
from PIL import Image
from torch import nn

import askance

ROWS = [
    {"id": f"<i>{n}", "text": subjects.sentence(6, n), "label": ["bad", "good"][n % 2]}
    for n in range(30)
]
FORMS = {
    "frame": pd.DataFrame,
    "data set": lambda rows: datasets.Dataset.from_list(rows).class_encode_column("label"),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("job", [askance.rank, askance.audit, askance.fuzz, askance.trace])
def test_a_table_in_memory_gives_what_its_file_gives(job, form, tmp_path):
    model = subjects.tiny_bert("SequenceClassification", id2label={0: "bad", 1: "good"})
    saved = subjects.write_csv(tmp_path / "rows.csv", ROWS)
    from_file, from_memory = (
        job(given, model=model, **{"out": tmp_path / name} if job is askance.trace else {})
        for name, given in (("file", saved), ("memory", FORMS[form](ROWS)))
    )
    pd.testing.assert_frame_equal(from_memory.to_pandas(), from_file.to_pandas())
    assert "&lt;i&gt;" in from_memory._repr_html_()
    assert "<i>" not in from_memory._repr_html_()


def test_squad_as_hugging_face_holds_it(qa_folder):
    rows = subjects.questions(12)
    held = [row | {"answers": {"text": row["answers"], "answer_start": [0]}} for row in rows]
    expected = askance.rank(rows, model=qa_folder)
    data_set = datasets.Dataset.from_list(held)
    for given in (data_set, data_set.to_pandas()):
        ranking = askance.rank(given, model=qa_folder)
        assert (ranking.ids, ranking.wrong) == (expected.ids, expected.wrong)


def test_a_frame_of_numbers_is_an_array():
    points, model = subjects.points(20), subjects.perceptron()
    frame = pd.DataFrame(points, columns=list("abcd")).assign(label=np.arange(20) % 3)
    expected = askance.rank(points, model=model, labels=frame["label"])
    assert askance.rank(frame, model=model).wrong == expected.wrong


def test_a_data_set_of_images():
    pictures = [Image.new("RGB", (1, 1), (250, 50 * n, 0)) for n in range(4)]
    data_set = datasets.Dataset.from_dict({"image": pictures, "label": [0, 0, 0, 1]})
    ranking = askance.rank(data_set, model=nn.Flatten())
    assert (ranking.ids, ranking.wrong[:2]) == (list("3210"), [True, False])


def test_the_other_results_display_themselves(tmp_path):
    model, inputs = subjects.Reader(), subjects.sequences(20)
    run = askance.fuzz(inputs, model=model, out=tmp_path / "fuzz")
    ranking = askance.rank(inputs, model=model, map_points=0, out=tmp_path / "rank")
    for result, column in [
        (askance.cover(inputs, model=model), "criterion"),
        (askance.taxonomy(["dog", "poodle"]), "relation"),
        (askance.replay(run.out, model=model), "still_fails"),
        (askance.export(ranking), "askance_id"),
        (askance.apply(np.array([0, 1]), decisions={"0": 1}), "after"),
        (askance.report([run, run]), "change"),
    ]:
        assert column in result.to_pandas()
        assert len(result._repr_html_()) > 100
