"""Small generative models, logs of answers, and a stand-in for OpenAI-compatible servers."""

import json
import threading
import time
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import tokenizers
import torch
import transformers

CHAT = (
    "{% for m in messages %}<user> {{ m.content }} {% endfor %}"
    "{% if add_generation_prompt %}<model>{% endif %}"
)
SIZES = {"vocab_size": 26, "pad_token_id": 0, "eos_token_id": 1, "bos_token_id": 3}


@cache
def tokenizer(chat=False):
    words = ["<pad>", "</s>", "<unk>", "<user>", "<model>", "\n", *(f"w{n}" for n in range(20))]
    plain = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({word: n for n, word in enumerate(words)}, "<unk>")
    )
    plain.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=plain,
        pad_token="<pad>",
        eos_token="</s>",
        unk_token="<unk>",
        chat_template=CHAT if chat else None,
    )


def tiny(family, seed=0):
    """Return a model with random weights, and its tokenizer. Llama and Mistral chat."""
    decoder = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2}
    decoder |= {"num_attention_heads": 4, "num_key_value_heads": 2, "initializer_range": 0.4}
    bart = {f"{side}_{name}": n for side in ("encoder", "decoder") for name, n in BART.items()}
    config = {
        "llama": lambda: transformers.LlamaConfig(**SIZES, **decoder),
        "mistral": lambda: transformers.MistralConfig(**SIZES, **decoder, sliding_window=6),
        "gpt2": lambda: transformers.GPT2Config(
            **SIZES, n_embd=16, n_layer=2, n_head=2, n_positions=100, initializer_range=0.4
        ),
        "bloom": lambda: transformers.BloomConfig(
            **SIZES, hidden_size=16, n_layer=2, n_head=2, initializer_range=0.4
        ),
        "t5": lambda: transformers.T5Config(
            **SIZES,
            d_model=16,
            d_kv=8,
            d_ff=32,
            num_layers=2,
            num_heads=2,
            decoder_start_token_id=0,
        ),
        "bart": lambda: transformers.BartConfig(
            **SIZES, **bart, d_model=16, init_std=0.4, forced_eos_token_id=None
        ),
    }[family]()
    torch.manual_seed(seed)
    kind = "Seq2SeqLM" if config.is_encoder_decoder else "CausalLM"
    module = getattr(transformers, f"AutoModelFor{kind}").from_config(config).eval()
    return module, tokenizer(family in ("llama", "mistral"))


BART = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}


def word_questions(count, seed=0):
    generator = np.random.default_rng(seed)
    texts = (
        " ".join(f"w{n}" for n in generator.integers(20, size=3 + k % 9)) for k in range(count)
    )
    return [{"id": f"q{n}", "question": text, "answers": ["w3"]} for n, text in enumerate(texts)]


def logged(count, seed=0):
    """A log of a model whose samples scatter more where it is wrong, which is on every fourth."""
    generator, rows = np.random.default_rng(seed), []
    for number in range(count):
        is_wrong = number % 4 == 0
        answer = str(5000 + number if is_wrong else 1000 + number)
        strays = generator.random(5) < (0.7 if is_wrong else 0.1)
        samples = [str(generator.integers(6000, 9000)) if stray else answer for stray in strays]
        question = f"In which year did king no. {number} die?"
        rows.append({"id": f"q{number}", "question": question, "prediction": answer})
        rows[-1] |= {"samples": samples, "answers": [str(1000 + number)]}
    return rows


def write_lines(name, rows):
    (path := Path(name)).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def completion(*texts, logprobs=None, **message):
    tokens = logprobs and {"content": [{"token": t, "logprob": n} for t, n in logprobs]}
    choices = [
        {"message": {"role": "assistant", "content": text, **message}, "logprobs": tokens}
        for text in texts
    ]
    return {"id": "chatcmpl-7", "object": "chat.completion", "model": "m", "choices": choices}


@contextmanager
def stand_in(respond):
    """Serve on loopback. `respond` takes a request, and returns a body or a status and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            request |= {"prompt": request["messages"][-1]["content"], "path": self.path}
            with lock:
                server.requests.append(request | {"key": self.headers["authorization"]})
                server.busy += 1
                server.busiest = max(server.busiest, server.busy)
            time.sleep(server.delay)
            reply = respond(request)
            status, body = reply if isinstance(reply, tuple) else (200, reply)
            content = (body if isinstance(body, str) else json.dumps(body)).encode()
            with lock:
                server.busy -= 1
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(content)))
            self.send_header("retry-after-ms", "1")
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    server, lock = ThreadingHTTPServer(("127.0.0.1", 0), Handler), threading.Lock()
    server.requests, server.busy, server.busiest, server.delay = [], 0, 0, 0
    server.url = f"http://127.0.0.1:{server.server_port}/v1"
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
