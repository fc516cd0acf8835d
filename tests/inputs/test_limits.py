"""Past a limit comes a refusal that names the cause. benchmarks/refusals.py times them."""

import numpy as np
import pytest

import askance
from askance import AskanceError


def test_a_label_for_each_row():
    rows = [{"text": f"word{n} and more", "label": f"class {n}"} for n in range(5000)]
    with pytest.raises(AskanceError, match=r"5,000 of the 5,000 .* look like ids"):
        askance.audit(rows)


@pytest.mark.parametrize(("row", "what"), [("{},a", "text"), ("a,{}", "label")])
def test_a_huge_cell(tmp_path, row, what):
    (path := tmp_path / "t.csv").write_text("text,label\nb,c\n" + row.format("x" * 6_000_000))
    with pytest.raises(AskanceError, match=f"line 3, has a {what} of 6,000,000 characters"):
        askance.audit(path)


def test_too_many_class_columns(tmp_path):
    header = ",".join(f"prob_{n}" for n in range(100_000))
    (path := tmp_path / "p.csv").write_text(f"label,{header}\n" + "0," * 100_000 + "1\n")
    with pytest.raises(AskanceError, match="100,001 columns, over the limit"):
        askance.audit(predictions=path)


def test_a_huge_class_number():
    top = {"top1_class": np.array([[0, 10**9]]), "top1_prob": np.ones((1, 2))}
    with pytest.raises(AskanceError, match="1,000,000,001 classes, over the limit"):
        askance.audit(predictions=top, labels=[0, 1])


def test_labels_given_as_the_class_list(tmp_path):
    (path := tmp_path / "classes.txt").write_text("cat\ndog\n" * 2500)
    with pytest.raises(AskanceError, match="5,000 classes have only 2 names"):
        askance.taxonomy(path)


def test_a_cell_too_long_to_scan(tmp_path):
    (tmp_path / "t.csv").write_text("text,label\na,b\n" + "x " * 9_000_000 + ",c\n")
    with pytest.raises(AskanceError, match="line 3, has a cell far over the limit"):
        askance.audit(tmp_path / "t.csv")
