"""Rank with `transformers serve`, and with the same model here. Run it in a network namespace."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

from generators import word_questions

import askance

model, questions = sys.argv[1], word_questions(6)
options = {"template": "{question}", "max_tokens": 6, "generations": 2}
command = [Path(sys.executable).with_name("transformers"), "serve", model, "--port", "8123"]
command += ["--host", "127.0.0.1", "--device", "cpu", "--dtype", "float32"]
with subprocess.Popen(command, env=os.environ | {"HF_HUB_OFFLINE": "1"}, stdout=2) as server:
    try:
        local = askance.rank(questions, model=model, **options)
        while server.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", 8123)) == 0:
                    break
            time.sleep(0.1)
        served = askance.rank(
            questions, model=model, server="127.0.0.1:8123", by="degree", **options
        )
    finally:
        server.terminate()
answers = [dict(zip(each.ids, each.predictions, strict=True)) for each in (served, local)]
print(json.dumps([*answers, bool(served.risk.max() > 0)]))
