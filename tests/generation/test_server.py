"""A stand-in for the ways in which servers differ, and a real `transformers serve`."""

import json
import socket
from pathlib import Path

import pytest
import subjects
from generators import completion, stand_in, tiny

import askance
from askance import AskanceError

pytestmark = pytest.mark.usefixtures("plain_pages")
QUESTIONS = [{"id": f"q{n}", "question": f"Twice {n}?", "answers": [2 * n]} for n in range(8)]


def doubling(request, **options):
    """Answer right, except to 3, where every seed gives another answer."""
    number = int(request["prompt"].split()[-1][:-1])
    return completion(str(2 * number + (number == 3) * request.get("seed", 1)), **options)


def rank(server, questions=QUESTIONS, **options):
    return askance.rank(questions, model="m", server=server.url, **{"generations": 2} | options)


def test_a_run_says_its_requests_makes_just_those_and_none_of_them_again():
    with stand_in(doubling) as server:
        server.delay = 0.02
        ranking = rank(server, [*QUESTIONS, QUESTIONS[1] | {"id": "copy"}], out="run", batch_size=3)
        assert (ranking.ids[0], ranking.wrong[0], ranking.confidence) == ("q3", True, None)
        assert "That takes 24 requests" in " ".join(ranking.summary["understood"])
        assert (len(server.requests), server.busiest) == (24, 3)
        assert len({(r["prompt"], r.get("seed"), r["temperature"]) for r in server.requests}) == 24
        sent = {name for request in server.requests for name in request} - {"prompt", "path", "key"}
        assert sent == {"model", "messages", "temperature", "max_tokens", "seed", "logprobs"}
        with next(Path("run").rglob("requests-*")).open("a") as journal:
            journal.write('\n{"format_version": 1, "requ')
        more = rank(server, out="run", generations=3, overwrite=True)
        assert "That takes 8 requests" in " ".join(more.summary["understood"])
        rank(server, out="run", generations=3)
        assert len(server.requests) == 32


def test_the_key_is_sent_and_kept_nowhere_though_the_server_repeats_it(monkeypatch, run):
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-secret-1234")
    subjects.write_csv(Path("q.csv"), [{"question": q["question"]} for q in QUESTIONS])

    def respond(request):
        return (400, {"error": f"bad {key}"}) if "5?" in request["prompt"] else doubling(request)

    with stand_in(respond) as server:
        address = server.url.removeprefix("http://").removesuffix("/v1")
        status, *printed = run("rank", "q.csv", "--model", "m", "--server", address, "--out", "run")
    assert (status, server.requests[0]["key"]) == (0, f"Bearer {key}")
    assert server.requests[0]["path"] == "/v1/chat/completions"
    files = [path.read_bytes() for path in Path("run").rglob("*") if path.is_file()]
    assert "bad …" in printed[0]
    assert not any(key.encode() in content for content in [*files, *map(str.encode, printed)])


@pytest.mark.parametrize(
    "reply",
    [
        (400, {"error": {"message": "the request exceeds the context size"}}),
        (503, {"error": "busy"}),
        {"choices": []},
        "<html>",
        [],
    ],
    ids=str,
)
def test_a_failed_question_is_left_out_and_only_that_is_asked_again(reply):
    with stand_in(lambda r: reply if "0?" in r["prompt"] and is_down else doubling(r)) as server:
        is_down = True
        first = rank(server, out="run")
        assert len(first) == 7
        assert any("Left out 1 questions" in note for note in first.summary["notes"])
        is_down, server.requests[:] = False, []
        assert (len(rank(server, out="run")), len(server.requests)) == (8, 3)


def test_a_busy_server_is_tried_again_and_an_empty_answer_is_counted_apart():
    busy = [(429, {}), (503, {})]

    def respond(request):
        if busy:
            return busy.pop()
        return completion(None) if "5?" in request["prompt"] else doubling(request)

    with stand_in(respond) as server:
        summary = rank(server).summary
    assert (summary["evaluation"]["count"], summary["declined"]["count"]) == (7, 1)


def test_fields_that_a_server_refuses_are_dropped():
    def respond(request):
        if "max_tokens" in request:
            return 400, {"error": "Unsupported parameter: max_tokens. Use max_completion_tokens."}
        if "logprobs" in request:
            return 422, {"detail": "Unexpected fields in the request: logprobs"}
        return doubling(request)

    with stand_in(respond) as server:
        assert (len(rank(server)), len(server.requests)) == (8, 26)


def test_log_probabilities_leave_out_reasoning_and_survive_a_zero():
    def respond(request):
        last = -3.4e38 if "3?" in request["prompt"] else -0.5
        tokens = [("hmm", -9.0), ("4", last), ("<|im_end|>", -0.25)]
        return completion("4", logprobs=tokens, reasoning_content="hmm")

    with stand_in(respond) as server:
        ranking = rank(server, generations=0)
    assert ranking.ids[0] == "q3"
    assert ranking.confidence[1:] == pytest.approx([0.4724] * 7, abs=1e-4)


def test_a_server_that_never_samples_or_cuts_prompts_is_found_out():
    rows = [{"question": "word " * 1200 + f"{n}?"} for n in range(20)]
    with stand_in(lambda _: completion("same") | {"usage": {"prompt_tokens": 512}}) as server:
        summary = rank(server, rows, generations=1).summary
    assert summary["settings"]["by"] == "nothing"
    assert all(s in " ".join(summary["notes"]) for s in ("not sampled", "seems to have cut"))


@pytest.mark.parametrize(
    ("status", "message", "most"),
    [(401, "set OPENAI_API_KEY", 1), (404, "check --model", 1), (400, "failed in a row", 24)],
)
def test_a_fault_of_the_server_ends_the_run_early(status, message, most):
    rows = [{"question": f"Twice {n}?"} for n in range(200)]
    with stand_in(lambda _: (status, {})) as server, pytest.raises(AskanceError, match=message):
        rank(server, rows)
    assert len(server.requests) <= most


def test_bad_addresses(monkeypatch):
    monkeypatch.setattr("askance.backends.server.client._RETRIES", 0)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(AskanceError, match="cannot be reached"):
            askance.rank(QUESTIONS, model="m", server=f"127.0.0.1:{unused.getsockname()[1]}")
    for address, message in [("http://a:pw@127.0.0.1", "OPENAI_API_KEY"), ("ftp://", "no address")]:
        with pytest.raises(AskanceError, match=message):
            askance.rank(QUESTIONS, model="m", server=address)
    with pytest.raises(AskanceError, match="as --model"):
        askance.rank(QUESTIONS, server="127.0.0.1:1")


def test_served_models_audit_answers():
    rows = [row | {"answers": [77]} if row["id"] == "q6" else row for row in QUESTIONS]
    with stand_in(doubling) as server:
        audit = askance.audit(rows, model=["m", "n"], server=server.url, generations=2)
    assert (audit.ids[0], audit.suggested[0], audit.kinds[:2]) == (
        "q6",
        "12",
        ["wrong_label", "fine"],
    )
    assert {request["model"] for request in server.requests} == {"m", "n"}


def test_transformers_serve_gives_the_answers_that_the_model_gives_here():
    module, tokenizer = tiny("llama")
    module.generation_config.do_sample = True
    subjects.save(Path("model"), module, tokenizer)
    script = Path(__file__).with_name("with_real_server.py")
    printed = subjects.in_namespace("--net", "ip link set lo up", script, Path("model").absolute())
    served, local, varied = json.loads(printed.splitlines()[-1])
    assert served == local
    assert len(set(served.values())) > 1
    assert varied
