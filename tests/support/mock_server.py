"""A vLLM server on a loopback port, whose model "acme/served" has a byte-level tokenizer. Prints its address.

Usage: mock_server.py TOKENIZER_JSON

A token's loss is 1 + (7 * previous + id) % 13 / 4. Each request is a JSON line of ./requests. Each line of ./faults
spoils one completion other than the test sentence's, and a line that starts with "always " spoils them all. ./key holds
the key that is required, and ./models replaces the list of models. While ./retrained exists every loss is 1 higher, and
while ./noisy exists they waver. The fault "retrain" makes ./retrained, and "reload" lists another path.
"""

import http.server
import json
import pathlib
import sys
import threading
import time

MAX_MODEL_LEN = 2048
FAULTS, KEY, MODELS, RETRAINED, NOISY = map(pathlib.Path, ["faults", "key", "models", "retrained", "noisy"])
SPELLINGS = {id: token for token, id in json.loads(pathlib.Path(sys.argv[1]).read_text())["model"]["vocab"].items()}
PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
BYTES = {chr(b): b for b in PRINTABLE} | {chr(256 + i): b for i, b in enumerate(sorted({*range(256)} - {*PRINTABLE}))}
ODD_VALUES = {"null": None, "minus-infinity": -9999.0, "positive": 0.5, "nan": float("nan"), "text": "-1"}

lock = threading.Lock()
counts = {"in_flight": 0, "completions": 0}


def text_of(ids):
    return bytes(BYTES[c] for id in ids for c in SPELLINGS.get(id, "?")).decode(errors="replace")


def choice(index, ids, fault):
    least = 1 + RETRAINED.exists() + NOISY.exists() * (counts["completions"] % 5) / 100
    losses = (least + (7 * previous + id) % 13 / 4 for previous, id in zip(ids, ids[1:], strict=False))
    values = [None, *(-loss for loss in losses), -0.125]
    if fault in ODD_VALUES:
        values[len(ids) - 1] = ODD_VALUES[fault]
    values = {"no-echo": values[-1:], "cut": values[:-2], "shifted": [-1.0, *values[1:]]}.get(fault, values)
    logprobs = {"content": [{"logprob": -0.125}]} if fault == "llama-server" else {"token_logprobs": values}
    logprobs["top_logprobs"] = [None, *({text_of([id]): -1.0} for id in ids[1:])]
    return {"index": 9999 if fault == "index" else index, "text": text_of(ids) + " and", "logprobs": logprobs}


def completion(prompts, fault):
    choices = [choice(index, ids, fault) for index, ids in enumerate(prompts)]
    usage = {"prompt_tokens": sum(map(len, prompts)) + (fault == "added-bos")}
    return {"choices": [] if fault == "no-choices" else choices[::-1], "usage": usage}


def next_fault(is_probe):
    counts["completions"] += 1
    lines = FAULTS.read_text().splitlines() if FAULTS.exists() and not is_probe else []
    if lines and not lines[0].startswith("always "):
        FAULTS.write_text("".join(line + "\n" for line in lines[1:]))
    return lines[0].removeprefix("always ") if lines else ""


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def reply(self, status, body, **headers):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), "Retry-After": 0, **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def is_admitted(self, body, is_scoring=False):
        authorization = self.headers["Authorization"]
        with lock, open("requests", "a") as log:
            request = {"path": self.path, "authorization": authorization, "body": body, "is_scoring": is_scoring}
            print(json.dumps(request | counts), file=log)
        if KEY.exists() and authorization != f"Bearer {KEY.read_text().strip()}":
            self.reply(401, {"error": f"Unauthorized: {authorization}"})
            return False
        return True

    def do_GET(self):
        if not self.is_admitted(None):
            return
        models = [{"id": "acme/served", "root": "/models/a", "owned_by": "vllm", "max_model_len": MAX_MODEL_LEN}]
        if self.path != "/v1/models":
            self.reply(404, {"detail": "Not Found"})
        else:
            self.reply(200, {"data": json.loads(MODELS.read_text()) if MODELS.exists() else models})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompts = body["prompt"] if isinstance(body["prompt"][0], list) else [body["prompt"]]
        is_probe = len(prompts) == 1 and "Quizzical" in text_of(prompts[0])
        with lock:
            counts["in_flight"] += 1
            fault = next_fault(is_probe)
        is_admitted = self.is_admitted(body, not is_probe)
        time.sleep(0.1 if fault == "slow" else 0)
        with lock:
            counts["in_flight"] -= 1
        if is_admitted:
            self.complete(prompts, fault)

    def complete(self, prompts, fault):
        if fault == "retrain":
            RETRAINED.touch()
        if fault == "reload":
            MODELS.write_text('[{"id": "acme/served", "root": "/models/b"}]')
        if max(map(len, prompts)) + 1 > MAX_MODEL_LEN:
            self.reply(400, {"error": {"message": f"This model's maximum context length is {MAX_MODEL_LEN} tokens."}})
        elif fault == "hang-up":
            self.close_connection = True
        elif fault == "redirect":
            self.reply(307, {}, Location="/elsewhere")
        elif fault == "flat-error":
            self.reply(400, {"object": "error", "message": "out of vocabulary \x1b[31m"})
        elif fault == "error-as-success":
            self.reply(200, {"error": {"message": f"no quota for {self.headers['Authorization']}"}})
        elif fault == "html":
            self.reply(200, b"<html>Please sign in</html>")
        elif fault == "flood":
            self.reply(200, b" " * 20_000_000)
        elif fault.isdigit():
            self.reply(int(fault), {"error": {"message": f"trouble serving {self.headers['Authorization']}"}})
        else:
            self.reply(200, completion(prompts, fault))


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, *_):
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(*_)


server = Server(("127.0.0.1", 0), Handler)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
