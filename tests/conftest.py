from pathlib import Path

import pytest
import subjects
from hypothesis import settings

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """Real data sets, which lie beside the checkout and are no part of it."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is not there")
    return folder


@pytest.fixture(scope="session")
def qa_folder(tmp_path_factory):
    return subjects.save(tmp_path_factory.mktemp("qa"), *subjects.tiny_bert("QuestionAnswering"))


@pytest.fixture(scope="session")
def text_folder(tmp_path_factory):
    model = subjects.tiny_bert("SequenceClassification", id2label={0: "bad", 1: "good"})
    return subjects.save(tmp_path_factory.mktemp("text"), *model)
