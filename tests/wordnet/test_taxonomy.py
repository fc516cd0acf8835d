import pytest
import subjects

import askance
from askance import AskanceError
from askance.inputs.classes import read_classes
from askance.wordnet import lexicon
from askance.wordnet.hierarchy import Hierarchy

BIRD, MACHINE = "n02012849", "n03126707"


@pytest.fixture(scope="module")
def imagenet():
    return askance.taxonomy("imagenet")


def named(taxonomy, relation=None):
    return {(e.a_name, e.b_name) for e in taxonomy.relations if relation in (None, e.relation)}


def test_the_extract_keeps_every_part_of_speech():
    names = {name for s in lexicon.senses("well", "nvar") for name in lexicon.synset(s).names}
    assert {"wellspring", "swell", "good", "easily"} <= names
    assert {sense[0] for sense in lexicon.senses("well", "nvar")} == set("nvar")
    assert (lexicon.singulars("geese"), lexicon.singulars("glass")) == (["goose"], [])


def test_parts_in_imagenet(imagenet):
    assert named(imagenet, "part_of") == {
        ("space bar", "typewriter keyboard"),
        ("barber chair", "barbershop"),
        ("monitor", "television"),
        ("bib", "apron"),
        ("cannon", "tank"),
    }
    assert ("car wheel", "beach wagon") in named(imagenet, "inherited_part_of")


def test_namesakes_in_imagenet(imagenet):
    assert (f"crane ({BIRD})", f"crane ({MACHINE})") in named(imagenet, "homonym")
    assert ("sunglass", "sunglasses") in named(imagenet, "homonym")
    assert ("bathtub", "tub") in named(imagenet, "synonym")
    assert ("laptop", "notebook") in named(imagenet, "sibling")
    assert all(entry.evidence for entry in imagenet.relations)


def test_accidents_of_naming_appear_only_by_name(imagenet):
    accidents = {("cock", "hammer"), ("fly", "wing"), ("barrel", "drum"), ("screen", "shield")}
    assert not accidents & named(imagenet)
    assert accidents <= named(askance.taxonomy("imagenet", by_name=True))


def test_by_name_finds_sixteen_of_the_papers_pairs(data):
    found = {frozenset(entry[:2]) for entry in askance.taxonomy("imagenet", by_name=True).relations}
    table = subjects.read_csv(data / "imagenet/paper_table1.csv")
    assert sum(frozenset((row["wnid_a"], row["wnid_b"])) in found for row in table) >= 16


def test_the_shipped_classes_are_the_development_kits(data):
    assert read_classes(data / "imagenet/classes.csv") == read_classes("imagenet")


def test_the_dogs_show_as_a_branch(imagenet):
    branches = {b["name"]: b["classes"] for b in Hierarchy(imagenet.synsets).branches()}
    assert branches["dog"] == 118


@pytest.mark.parametrize(
    ("others", "sense"),
    [(["heron", "Storks", "flamingo"], BIRD), (["bulldozer", "fork_lift", "hoist"], MACHINE)],
)
def test_a_name_takes_the_sense_that_fits_the_other_classes(others, sense):
    assert askance.taxonomy(["crane", *others]).synsets[0] == sense


def test_users_own_names():
    taxonomy = askance.taxonomy(["dog", "poodle", "car", "automobile", "billing_refund", "7"])
    assert {(e.a_name, e.b_name, e.relation) for e in taxonomy.relations} == {
        ("dog", "poodle", "ancestor"),
        ("car", "automobile", "synonym"),
    }
    assert taxonomy.synsets[4:] == [None, None]
    assert set(askance.taxonomy(["crane", "crane", "heron", "winch"]).synsets[:2]) == {
        BIRD,
        MACHINE,
    }


def test_picks_are_shown_and_can_be_overridden(tmp_path):
    askance.taxonomy(["crane", "heron", "stork", "=x"], out=tmp_path)
    assert list(subjects.read_csv(tmp_path / "relations.csv")[0])[:4] == [
        "a",
        "b",
        "relation",
        "evidence",
    ]
    assert "long-necked wading bird" in (tmp_path / "report.html").read_text(encoding="utf-8")
    edited = (tmp_path / "senses.csv").read_text(encoding="utf-8").replace(BIRD, MACHINE)
    (tmp_path / "edited.csv").write_text(edited, encoding="utf-8")
    again = askance.taxonomy(tmp_path / "edited.csv")
    assert (again.synsets[0], named(again)) == (MACHINE, {("heron", "stork")})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.txt", "\ufeffcrane\r\n\r\n tench \r\n"),
        ("words.txt", f"{BIRD} crane\nn01440764 tench, Tinca tinca\n"),
        ("ids.txt", f"{BIRD.upper()}\nn01440764"),
        ("bare.csv", '"crane"\ntench,\n'),
        ("headed.csv", "My classes\n\nIndex;Name\n1;tench\n0;crane\n;\n"),
        ("ids.csv", f"id,label\n{BIRD},crane\nn01440764,tench\n"),
        ("list.json", '["crane", "tench"]'),
        ("map.json", '{"1": ["n01440764", "tench"], "0": "crane"}'),
    ],
)
def test_every_spelling_of_a_class_list_reads_alike(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8", newline="")
    taxonomy = askance.taxonomy(tmp_path / name)
    assert (taxonomy.names, taxonomy.synsets) == (["crane", "tench"], [BIRD, "n01440764"])


def test_an_unknown_synset_is_named():
    with pytest.raises(AskanceError, match="n00000001 is not the id of a noun"):
        askance.taxonomy(["n00000001"])
