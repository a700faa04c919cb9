"""The calls by which vLLM, SGLang and llama.cpp tokenize, complete and give log-probabilities.

`serve` puts a model behind one of those dialects, on loopback. The model has:

  encode(text)                  its token ids
  decode(ids)                   their text
  piece(id)                     the token's bytes; for llama.cpp alone
  template(messages, is_open)   the text of a chat
  predict(prompts)              for each, the Distribution of the next token after each of its tokens
  bos, eos                      ids, or None
  adds_bos, context_length
"""

import json
import os
import sys
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

Json = dict[str, Any]


class Distribution(NamedTuple):
    logprob: Callable[[int], float]
    top: Callable[[int], list[tuple[int, float]]]


class RefusalError(Exception):
    def __init__(self, status: int, message: str) -> None:
        self.status, self.message = status, message


def is_whole(piece: bytes) -> bool:
    return piece.decode(errors="ignore").encode() == piece


class Dialect:
    """What the three share. `quirks` are the ways in which the server is to fall short."""

    def __init__(self, model: Any, name: str, quirks: list[str]) -> None:
        self.model, self.name, self.quirks = model, name, quirks

    def text(self, ids: list[int]) -> str:
        return self.model.decode(ids)

    def encode(self, text: str, special: bool) -> list[int]:
        return [self.model.bos] * (special and self.model.adds_bos) + self.model.encode(text)

    def check_length(self, tokens: int) -> None:
        if tokens > self.model.context_length:
            raise RefusalError(400, f"This model's maximum context length is {self.model.context_length} tokens.")

    def template(self, messages: list[Json], is_open: bool) -> str:
        if "no-template" in self.quirks:
            raise RefusalError(400, "the tokenizer defines no chat template")
        return self.model.template(messages, is_open)

    def logprobs(self, ids: list[int], distributions: list, body: Json) -> Json:
        def name(token: int) -> str:
            by_id = self.name == "vllm" and body.get("return_tokens_as_token_ids")
            return f"token_id:{token}" if by_id else self.text([token])

        values = [each and each.logprob(token) for token, each in zip(ids, distributions)]
        tops = [
            each and {name(other): value for other, value in [(token, own), *each.top(body["logprobs"])]}
            for token, own, each in zip(ids, values, distributions)
        ]
        return {"tokens": [*map(name, ids)], "token_logprobs": values, "top_logprobs": tops}

    def choice(self, prompt: list[int], read: list[Distribution], body: Json) -> tuple[Json, int]:
        """Greedy, whatever the temperature."""
        echo = body.get("echo") and self.name != "llama.cpp" and "ignore-echo" not in self.quirks
        stops = [] if "ignore-stop" in self.quirks else body.get("stop", [])
        distributions = [None, *read] if echo else read[-1:]
        written: list[int] = []
        while True:
            written.append(distributions[-1].top(1)[0][0])
            text = self.text([token for token in written if token != self.model.eos])
            ends = [text.index(stop) for stop in stops if stop in text]
            finish = "stop" if ends or written[-1] == self.model.eos else "length"
            if finish == "stop" or len(written) == body.get("max_tokens", 16):
                break
            distributions += self.model.predict([prompt + written])[0][-1:]
        shown = prompt if echo else []
        logprobs = self.logprobs(shown + written, distributions, body) if "logprobs" in body else None
        text = self.text(shown) + text[: min(ends, default=None)]
        return {"text": text, "finish_reason": finish, "logprobs": logprobs}, len(written)

    def completions(self, body: Json) -> Json:
        given = body["prompt"]
        prompts = [given] if isinstance(given, str) or isinstance(given[0], int) else given
        prompts = [self.encode(each, True) if isinstance(each, str) else each for each in prompts]
        self.check_length(max(map(len, prompts)) + body.get("max_tokens", 16))
        made = [self.choice(prompt, read, body) for prompt, read in zip(prompts, self.model.predict(prompts))]
        # Nothing promises the choices' order.
        choices = [choice | {"index": i} for i, (choice, _) in enumerate(made)][::-1]
        usage = {"prompt_tokens": sum(map(len, prompts)), "completion_tokens": sum(count for _, count in made)}
        return {"object": "text_completion", "model": body.get("model"), "choices": choices, "usage": usage}

    def chat(self, body: Json) -> Json:
        reply = self.completions({"prompt": self.template(body["messages"], False), "max_tokens": 16})
        return reply | {"choices": [each | {"message": {"content": each["text"]}} for each in reply["choices"]]}


class Echoing(Dialect):
    def tokenize(self, body: Json) -> Json:
        special = body.get("add_special_tokens", True)
        if "messages" in body:
            tokens: list = self.encode(self.template(body["messages"], body.get("continue_final_message", False)), True)
        elif isinstance(body.get("prompt"), str):
            tokens = self.encode(body["prompt"], special)
        elif "prompt" in body and self.name == "sglang":
            tokens = [self.encode(text, special) for text in body["prompt"]]
        else:
            raise RefusalError(400, "prompt: Input should be a valid string")
        # SGLang gives the tokenizer's limit, which need not be the server's.
        return {"tokens": tokens, "max_model_len": self.length() if self.name == "vllm" else 10**18}

    def length(self) -> int | None:
        return None if "no-length" in self.quirks else self.model.context_length

    def routes(self) -> dict[str, Callable[[Json], Json]]:
        names = {"bos_token": self.model.bos, "eos_token": self.model.eos}
        info = {key: self.text([token]) for key, token in names.items() if token is not None}
        return {
            "POST /tokenize": self.tokenize,
            "POST /detokenize": lambda body: {"prompt" if self.name == "vllm" else "text": self.text(body["tokens"])},
            "POST /v1/completions": self.completions,
            "POST /v1/chat/completions": self.chat,
            "GET /v1/models": lambda _: {"data": [{"id": "m", "max_model_len": self.length()}]},
        } | ({} if self.name == "sglang" or "no-info" in self.quirks else {"GET /tokenizer_info": lambda _: info})


class Forcing(Dialect):
    SLOTS = 2

    def tokenize(self, body: Json) -> Json:
        ids = self.encode(body.get("content", ""), body.get("add_special", False))
        pieces = [piece.decode() if is_whole(piece) else [*piece] for piece in map(self.model.piece, ids)]
        return {"tokens": [{"id": i, "piece": p} for i, p in zip(ids, pieces)] if body.get("with_pieces") else ids}

    def completion(self, body: Json) -> Json:
        prompt, ((forced, _),) = body["prompt"], body["logit_bias"]
        self.check_length(len(prompt) + 1)
        if not is_whole(self.model.piece(forced)):
            raise RefusalError(500, "Failed to parse input at pos 0")
        distribution = self.model.predict([prompt])[0][-1]
        top = [{"id": token, "logprob": value} for token, value in distribution.top(body["n_probs"])]
        value = 0.0 if "biased" in self.quirks else distribution.logprob(forced)
        return {
            "completion_probabilities": [{"id": forced, "logprob": value, "top_logprobs": top}],
            "model": body.get("model"),
            "tokens_evaluated": len(prompt),
            "tokens_predicted": 1,
        }

    def routes(self) -> dict[str, Callable[[Json], Json]]:
        props = {
            "default_generation_settings": {"n_ctx": self.model.context_length},
            "total_slots": self.SLOTS,
            "bos_token": "" if self.model.bos is None else self.text([self.model.bos]),
            "eos_token": self.text([self.model.eos]),
        }
        return {
            "POST /tokenize": self.tokenize,
            "POST /completion": self.completion,
            "POST /apply-template": lambda body: {
                "prompt": self.template(body["messages"], body["messages"][-1]["role"] == "assistant")
            },
            "POST /v1/completions": self.completions,
            "GET /props": lambda _: props,
        }


def as_events(reply: Json) -> str:
    """A completion as a stream, with a character in each event."""
    (choice,) = reply["choices"]
    choices = [{"index": 0, "text": character} for character in choice["text"]] + [choice | {"text": ""}]
    events = [{"model": reply["model"], "choices": [each]} for each in choices] + [reply | {"choices": []}]
    return "".join(f"data: {data}\n\n" for data in [*map(json.dumps, events), "[DONE]"])


def serve(
    model: Any, name: str, port_file: str, quirks: list[str], before: Callable[[str, Json], None] | None = None
) -> None:
    """`before` sees each request first, and may wait or refuse it."""
    routes = (Forcing if name == "llama.cpp" else Echoing)(model, name, quirks).routes()
    lock = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1

        def answer(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
            try:
                if before:
                    before(self.path, body)
                route = routes.get(f"{self.command} {self.path}")
                if not route:
                    raise RefusalError(404, "Not Found")
                with lock:
                    status, reply = 200, route(body)
            except RefusalError as refusal:
                status, reply = refusal.status, {"error": {"message": refusal.message}}
            streams = status == 200 and body.get("stream")
            data = (as_events(reply) if streams else json.dumps(reply)).encode()
            self.send_response(status)
            self.send_header("content-type", "text/event-stream" if streams else "application/json")
            self.send_header("content-length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_POST = answer

        def log_message(self, *_: Any) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 1024

        def handle_error(self, request: Any, address: Any) -> None:
            if not isinstance(sys.exc_info()[1], ConnectionError):
                super().handle_error(request, address)

    with Server(("127.0.0.1", 0), Handler) as server:
        with open(port_file + ".new", "w") as file:
            file.write(str(server.server_port))
        os.replace(port_file + ".new", port_file)
        server.serve_forever()
