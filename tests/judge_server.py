"""A server of chat completions on loopback, which answers as a test tells it to."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from capscore.metrics import Judge

PROMPT = "Rate this: {candidate}"


def completion(content, finish_reason="stop", message=(), **fields):
    """An answer: its status, its body and its headers."""
    message = {"role": "assistant", "content": content, **dict(message)}
    choices = [{"message": message, "finish_reason": finish_reason}]
    return 200, {"model": "small", "choices": choices, **fields}, {}


def error(status, message="It failed.", headers=(), **fields):
    return status, {"error": {"message": message, **fields}}, dict(headers)


def first_digit(prompt):
    """The default answer: the first digit in the prompt."""
    return completion(re.search(r"\d", prompt)[0])


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.calls.append({"path": self.path, "headers": dict(self.headers), "body": body})
        answer = self.server.answer(body["messages"][-1]["content"])
        with suppress(OSError):  # The client may have given up.
            if callable(answer):
                self.close_connection = True
                answer(self)
                return
            status, document, headers = answer
            content = (document if isinstance(document, str) else json.dumps(document)).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(content), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


class Mock(ThreadingHTTPServer):
    """`answer` takes a prompt. It gives an answer, or a function that takes the handler."""

    request_queue_size = 64

    def __init__(self, cache):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.cache = f"http://127.0.0.1:{self.server_port}/v1", cache
        self.calls, self.answer = [], first_digit

    @property
    def prompts(self):
        return [call["body"]["messages"][-1]["content"] for call in self.calls]

    def judge(self, prompt=PROMPT, **options):
        defaults = {"model": "small", "base_url": self.url, "cache": self.cache}
        return Judge(prompt, **{**defaults, **options})

    def handle_error(self, *_):
        """A client that was killed resets its connections."""


@contextmanager
def serving(cache):
    with Mock(cache) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
