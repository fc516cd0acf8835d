"""Hugging Face models that write, against transformers' own `generate`."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import subjects
import torch
from generators import tiny, word_questions

import askance
from askance import AskanceError
from askance.backends.pytorch.generating import generator
from askance.runs.store import open_store

pytestmark = pytest.mark.usefixtures("plain_pages")
QUESTIONS, PLAIN = word_questions(12), {"template": "{question}", "max_tokens": 8}


def written(model, questions=QUESTIONS, out="store", **options):
    askance.trace(questions, model=model, out=out, **PLAIN | options)
    return open_store(Path(out)).arrays


def alone(module, tokenizer, text):
    """Return the greedy answer and its tokens' log-probabilities, with no padding."""
    text = f"<user> {text} <model>" if tokenizer.chat_template else text
    ids = torch.tensor([tokenizer(text)["input_ids"]])
    made = module.generate(
        ids,
        attention_mask=torch.ones_like(ids),
        max_new_tokens=8,
        do_sample=False,
        output_scores=True,
        return_dict_in_generate=True,
    )
    scores = module.compute_transition_scores(made.sequences, made.scores, normalize_logits=True)
    tokens = made.sequences[0, -len(made.scores) :]
    return tokenizer.decode(tokens, skip_special_tokens=True).strip(), scores[0].tolist()


@pytest.mark.parametrize("family", ["llama", "mistral", "gpt2", "bloom", "t5", "bart"])
def test_greedy_answers_and_their_probabilities_are_those_of_generate(family):
    module, tokenizer = tiny(family)
    module.generation_config.repetition_penalty = 1.3
    records = written((module, tokenizer), generations=4)["records"]
    assert len({record["answer"] for record in records}) > 1
    for row, record in zip(QUESTIONS, records, strict=True):
        answer, logprobs = alone(module, tokenizer, row["question"])
        if family in ("gpt2", "bloom"):  # these only continue a text, so a line ends the answer
            answer, logprobs = answer.split("\n")[0].strip(), logprobs[: len(record["logprobs"])]
        assert (record["answer"], len(record["samples"])) == (answer, 4)
        np.testing.assert_allclose(record["logprobs"], logprobs, atol=2e-4)


@pytest.mark.parametrize("family", ["llama", "t5"])
def test_samples_depend_on_the_seed_alone(family):
    model = tiny(family)
    whole = written(model, generations=4)
    some = written(model, QUESTIONS[::-2], "some", generations=2, batch_size=1)
    assert [r["samples"] for r in some["records"]] == [
        r["samples"][:2] for r in whole["records"][::-2]
    ]
    np.testing.assert_allclose(some["traces"], whole["traces"][::-2], atol=1e-4)
    other = written(model, out="other", generations=4, seed=1)["records"]
    assert [r["samples"] for r in other] != [r["samples"] for r in whole["records"]]


def test_samples_follow_the_models_own_distribution_past_the_first_token():
    module, tokenizer = tiny("llama")
    # Trailing spaces change the seed of a prompt, and not its tokens.
    same = [{"question": "w1 w2" + " " * n + "\t"} for n in range(30)]
    records = written((module, tokenizer), same, generations=100, max_tokens=2)["records"]
    counts = Counter(sample for record in records for sample in record["samples"])
    pairs = [(text, count) for text, count in counts.most_common() if len(text.split()) == 2][:4]
    prompt = tokenizer("<user> w1 w2 <model>")["input_ids"]
    for text, count in pairs:
        first, second = tokenizer(text)["input_ids"]
        chances = module(torch.tensor([[*prompt, first]])).logits[0].softmax(dim=1).detach()
        expected = 3000 * float(chances[-2, first] * chances[-1, second])
        assert abs(count - expected) < 4 * expected**0.5 + 1
    assert len(pairs) == 4


def test_a_ranking_has_the_baselines_and_surprise_and_no_samples_for_its_reference():
    ranking = askance.rank(
        QUESTIONS, model=tiny("llama"), reference=word_questions(20, 1), out="run", **PLAIN
    )
    assert (ranking.summary["settings"]["by"], set(ranking.scores)) == (
        "doubt",
        {"lsa", "mdsa", "knn"},
    )
    stores = [open_store(Path(ranking.summary[side]["store"])) for side in ("inputs", "reference")]
    assert [len(store.arrays["records"][0]["samples"]) for store in stores] == [4, 0]
    records = dict(zip(stores[0].inputs.ids, stores[0].arrays["records"], strict=True))
    expected = [np.exp(sum(records[name]["logprobs"])) for name in ranking.ids]
    np.testing.assert_allclose(ranking.confidence, expected)
    assert askance.rank(stores[0].folder).predictions == ranking.predictions


def test_a_prompt_that_is_too_long_is_left_out_and_counted():
    rows = [*QUESTIONS[:3], {"id": "long", "question": "w1 " * 95}]
    ranking = askance.rank(rows, model=tiny("gpt2"), **PLAIN)
    assert sorted(ranking.ids) == ["q0", "q1", "q2"]
    assert any("long: its prompt is longer than the 92" in n for n in ranking.summary["notes"])


def test_a_stopped_run_resumes_with_the_same_answers(monkeypatch):
    model, calls, write = tiny("t5"), [], generator.write

    def failing(*arguments):
        calls.append(len(arguments[1]))
        if len(calls) == 3:
            raise KeyboardInterrupt
        return write(*arguments)

    monkeypatch.setattr(generator, "write", failing)
    with pytest.raises(KeyboardInterrupt):
        written(model, batch_size=4)
    with Path("store/records.jsonl").open("a") as file:
        file.write('{"answer": "cut sh')
    resumed = written(model, batch_size=4)["records"].tolist()
    assert calls[3:] == [4, 1]
    assert resumed == written(model, out="whole", batch_size=4)["records"].tolist()


def test_another_template_or_number_of_samples_is_not_served_from_the_store():
    written(model := tiny("t5"))
    with pytest.raises(AskanceError, match="differ from these in encoding"):
        written(model, template="w7 {question}")
    with pytest.raises(AskanceError, match="differ from these in sampling"):
        written(model, generations=1)
    with pytest.raises(AskanceError, match="traced with --generations 4"):
        askance.rank("store", generations=1)


def test_a_saved_folder_runs_from_the_command_line_with_a_reader(run, qa_folder):
    subjects.save(Path("writer"), *tiny("t5"))
    subjects.write_squad(Path("dev.json"), subjects.questions(6))
    status, said, _ = run("rank", "dev.json", "--model", "writer", "--expert", qa_folder)
    assert status == 0
    assert "an answer and 0 more tries" in said  # beside a reader, samples do not help
    assert "believe the prediction (experts)" in said
    assert r'gets the prompt "{context}\n\nQuestion: {question}\nAnswer:"' in said


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"template": "Be brief."}, "names no column"),
        ({"template": "{topic}"}, "has only question, id"),
        ({"template": "{question} {answers}"}, "give the answer away"),
        ({"layer": "encoder.block.0"}, "decoder"),
        ({"pool": "flatten"}, "steps of an answer"),
        ({"generations": 101}, "over the limit"),
        ({"task": "qa"}, "has none"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(AskanceError, match=message):
        askance.rank(QUESTIONS, model=tiny("t5"), **options)


def test_models_that_do_not_write_refuse_what_is_for_those_that_do(qa_folder):
    with pytest.raises(AskanceError, match="--generations is for generative"):
        askance.rank(subjects.questions(3), model=qa_folder, generations=2)
    with pytest.raises(AskanceError, match="Only a causal or sequence-to-sequence"):
        askance.rank(subjects.questions(3), model=qa_folder, task="generate")
    with pytest.raises(AskanceError, match="picks its answers from passages"):
        askance.rank(QUESTIONS, model=qa_folder)
    with pytest.raises(AskanceError, match="only rank and audit take"):
        askance.fuzz(QUESTIONS, model=tiny("t5"))
