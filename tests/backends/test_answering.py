"""Extractive QA: spans, windows and abstaining."""

import numpy as np
import pytest
import subjects
import torch
from hypothesis import given
from hypothesis import strategies as st

import askance
from askance import AskanceError
from askance.backends.pytorch.feeding.windows import WindowEncoder
from askance.backends.pytorch.traces.spans import merge_windows, read_window
from askance.core.inputs import Question

ALL_POOLINGS = "context-mean,first-token,predicted-start,predicted-end,predicted-span"
ALL_POOLINGS += ",predicted-contrast"


def ask(context, answers=None, name="q"):
    return {"id": name, "context": context, "question": "what w1 ?", "answers": answers}


@given(st.integers(0, 999), st.integers(1, 60))
def test_candidates_are_the_best_of_all_spans(seed, length):
    starts, ends = np.random.default_rng(seed).normal(size=(2, length + 2))
    offsets = np.array([(-1, -1)] * 2 + [(2 * n, 2 * n + 1) for n in range(length)])
    merged = merge_windows([read_window(starts, ends, offsets)])
    first, last = (torch.tensor(logits[2:]).log_softmax(0).numpy() for logits in (starts, ends))
    pairs = [(i, j) for i in range(length) for j in range(i, min(i + 30, length))]
    best = sorted(pairs, key=lambda pair: -first[pair[0]] - last[pair[1]])[:20]
    assert merged["spans"][: len(best)].tolist() == [[2 * i, 2 * j + 1] for i, j in best]
    expected = [first[i] + last[j] for i, j in best]
    np.testing.assert_allclose(merged["span_log_probs"][: len(best)], expected, atol=1e-5)


def test_a_token_shared_by_two_windows_counts_once():
    starts, ends = np.random.default_rng(0).normal(size=(2, 11))
    starts[5], ends[6] = 6, 6
    offsets = np.array([(-1, -1)] + [(n, n + 1) for n in range(10)])
    halves = [[0, *range(1, 8)], [0, *range(4, 11)]]
    split = merge_windows([read_window(starts[s], ends[s], offsets[s]) for s in halves])
    whole = merge_windows([read_window(starts, ends, offsets)])
    for name in whole:
        np.testing.assert_allclose(split[name][:2], whole[name][:2], 1e-5)


def test_confidence_and_doubt_by_hand():
    ranking = askance.rank([ask(f"x{np.log(3)} y0")], model=subjects.word_picker())
    # x has 9/16, "x y" has 3/16 with an F1 of 2/3, and y has 1/16.
    support = 9 / 16 + 3 / 16 * 2 / 3
    log_odds = -0.2 + 0.62 * np.log((1 - support) / support) + 0.72 * np.log(2) - 1.19 * 9 / 16
    assert ranking.confidence[0] == pytest.approx(9 / 16)
    assert ranking.risk[0] == pytest.approx(1 / (1 + np.exp(-log_odds)))


def test_squad_2_lets_the_model_abstain(tmp_path):
    rows = [ask("x9 y0", ["x9"], "answerable"), ask("x1 y0 z0", [], "impossible")]
    file, model = subjects.write_squad(tmp_path / "s.json", rows, "v2.0"), subjects.word_picker(5.0)
    ranking = askance.rank(file, model=model)
    assert dict(zip(ranking.ids, ranking.predictions, strict=True)) == {
        "answerable": "x9",
        "impossible": "",
    }
    assert ranking.summary["evaluation"]["exact_match"] == 100
    expected = (np.exp(5) / (np.exp(5) + np.e + 2)) ** 2
    assert ranking.confidence[ranking.ids.index("impossible")] == pytest.approx(expected)
    forced = askance.rank(file, model=model, unanswerable=False)
    assert forced.summary["evaluation"]["exact_match"] == 50
    assert "pass --unanswerable" in forced.summary["notes"][0]


def test_poolings_read_the_right_tokens(tmp_path):
    module, tokenizer = subjects.tiny_bert("QuestionAnswering")
    row = ask(subjects.sentence(12, 3))
    store = askance.trace([row], model=(module, tokenizer), pool=ALL_POOLINGS, out=tmp_path)
    encoded = tokenizer(row["question"], row["context"], return_tensors="pt")
    output = module(**encoded, output_hidden_states=True)
    hidden, starts, ends = output.hidden_states[-1][0], output.start_logits[0], output.end_logits[0]
    pairs = [(i, j) for i in range(5, 17) for j in range(i, 17)]
    i, j = max(pairs, key=lambda pair: (starts[pair[0]] + ends[pair[1]]).item())
    expected = [hidden[5:17].mean(0), hidden[0], hidden[i], hidden[j], hidden[i : j + 1].mean(0)]
    expected += [hidden[i] - expected[0], hidden[j] - expected[0]]
    np.testing.assert_allclose(store.traces[0], torch.cat(expected).detach(), atol=1e-5)
    assert store.predictions == [" ".join(row["context"].split()[i - 5 : j - 4])]


def test_a_long_context_gives_the_same_alone_or_beside_a_short_one(qa_folder, tmp_path):
    rows = [ask("w1 w2 w3", name="short"), ask(subjects.sentence(600, 0), name="long")]
    options = {"model": qa_folder, "pool": ALL_POOLINGS, "batch_size": 2}
    together = askance.trace(rows, out=tmp_path / "both", **options)
    for number, row in enumerate(rows):
        alone = askance.trace([row], out=tmp_path / row["id"], **options)
        assert alone.predictions[0] == together.predictions[number]
        np.testing.assert_allclose(alone.traces[0], together.traces[number], atol=1e-4)


def test_an_answer_in_a_late_window_is_found_and_every_token_is_averaged_once(tmp_path):
    module, tokenizer = subjects.tiny_bert("QuestionAnswering", num_hidden_layers=0)
    words = module.bert.embeddings.word_embeddings.weight.data
    module.bert.embeddings.position_embeddings.weight.data.zero_()
    words[tokenizer.vocab["w199"], 0] = 100
    module.qa_outputs.weight.data = torch.eye(16)[[0, 0]] * 5
    context = " ".join([*subjects.WORDS[:199] * 3, "w199", "w1"])
    store = askance.trace(
        [ask(context)],
        model=(module, tokenizer),
        layer="bert.embeddings.word_embeddings",
        pool="context-mean,predicted-start",
        window=32,  # more windows than one forward pass takes
        out=tmp_path,
    )
    assert store.predictions == ["w199"]
    tokens = words[tokenizer.convert_tokens_to_ids(context.split())]
    np.testing.assert_allclose(store.traces[0], torch.cat([tokens.mean(0), tokens[-2]]), atol=1e-5)


@given(st.integers(0, 150), st.integers(1, 60), st.integers(16, 48), st.integers(0, 15))
def test_windows_fit_and_cover_the_context(context_words, question_words, window, overlap):
    context = subjects.sentence(context_words, 0)
    encoder = WindowEncoder(subjects.tiny_tokenizer(), 512, window, overlap)
    batch = encoder([Question(context, subjects.sentence(question_words, 1))])
    assert batch.tensors["input_ids"].shape[1] <= window
    spans = sorted({span for row in batch.offsets for span in row if span})
    assert [context[start:end] for start, end in spans] == context.split()


def test_awkward_questions_are_answered(qa_folder):
    plain = ask("w1 w2 w3 w4", name="plain")
    spaced = plain | {"id": "spaced", "question": " " * 25_000 + "what" + " " * 642 + "w1 ?"}
    endless = plain | {"id": "endless", "question": subjects.sentence(2000, 0)}
    ranking = askance.rank([plain, spaced, endless, ask("", name="empty")], model=qa_folder)
    answers = dict(zip(ranking.ids, ranking.predictions, strict=True))
    assert answers["spaced"] == answers["plain"] != ""
    assert answers["endless"] != ""
    assert (ranking.ids[0], answers["empty"]) == ("empty", "")


def test_an_overlap_as_large_as_the_window_is_an_error_with_both_numbers(qa_folder):
    with pytest.raises(AskanceError, match=r"overlap of 130 tokens.*window of 128"):
        askance.rank([ask("w1")], model=qa_folder, window=128, overlap=130)
