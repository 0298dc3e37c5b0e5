"""A vendor's API for bench/api.py: serves the first `count` lines of an NDJSON file, 500 a page, and prints its port.

/taps takes `cursor` or `offset`. With `rate`, it admits that many requests in each second of the clock and answers the
rest with 429; `tell` names the headers that state this. With `delay`, each answer takes that many seconds.
/stats gives the times and statuses since it was last asked.
"""

import contextlib
import itertools
import json
import math
import mmap
import sys
import threading
import time
from array import array
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

PAGE = 500


def main() -> None:
    with open(sys.argv[1], "rb") as file:
        starts = array("q", itertools.accumulate(map(len, file), initial=0))
        text = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
    lock = threading.Lock()
    asked: Counter[int] = Counter()
    answers: list[tuple[float, int]] = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            if self.path == "/stats":
                self.answer(200, json.dumps(answers).encode(), {})
                answers.clear()
                return
            params = dict(parse_qsl(urlsplit(self.path).query))
            with lock:
                now = time.time()
                asked[int(now)] += 1
                left = int(params.get("rate", 10**9)) - asked[int(now)]
                answers.append((now, 200 if left >= 0 else 429))
            headers = {
                "draft": {"RateLimit": f'"second";r={max(left, 0)};t=1'},
                "unix": {"X-RateLimit-Remaining": str(max(left, 0)), "X-RateLimit-Reset": str(math.floor(now) + 1)},
            }.get(params.get("tell", ""), {})
            if left < 0:
                self.answer(429, b"", headers | {"Retry-After": "1"})
                return
            time.sleep(float(params.get("delay", 0)))
            count, first = int(params["count"]), int(params.get("cursor", params.get("offset", 0)))
            end = min(first + min(int(params["limit"]), PAGE), count)
            records = text[starts[first] : starts[end] - 1].replace(b"\n", b",") if first < end else b""
            cursor = b'"%d"' % end if end < count else b"null"
            self.answer(200, b'{"transactions":[%s],"total":%d,"next_cursor":%s}' % (records, count, cursor), headers)

        def answer(self, status: int, body: bytes, headers: dict[str, str]) -> None:
            self.send_response(status)
            for name, value in (
                headers | {"Content-Type": "application/json", "Content-Length": str(len(body))}
            ).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, contextlib.suppress(KeyboardInterrupt):
        print(server.server_port, flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
