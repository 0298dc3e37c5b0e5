"""A fare vendor's API on loopback, which misbehaves on request."""

import json
import socket
import struct
import threading
import time
from datetime import datetime
from decimal import Decimal
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from records import tap
from servers import Handler, Site

QUICK = 'retry = { attempts = 3, backoff = "2ms" }'
PAGING = {
    "offset": 'type = "offset", param = "offset"',
    "page": 'type = "page", param = "page", first = 1',
    "cursor": 'type = "cursor", param = "cursor", next = "/next_cursor"',
    "link": 'type = "link", next = "/links/next"',
    "header": 'type = "link"',
}


def some_taps(count, first=1):
    return [tap(number, amount=f"{number % 7}.{number % 100:02}") for number in range(first, first + count)]


class Call(Handler):
    disable_nagle_algorithm = True

    def do_GET(self):
        """Each request is kept as a copy, since one handler serves a whole connection."""
        call = object.__new__(Call)
        call.__dict__.update(self.__dict__)
        call.serve()
        self.close_connection = call.close_connection

    do_POST = do_GET

    def serve(self):
        vendor = self.server
        self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.params = dict(parse_qsl(urlsplit(self.path).query))
        if self.body:
            is_json = self.headers["Content-Type"] == "application/json"
            self.params |= json.loads(self.body) if is_json else dict(parse_qsl(self.body.decode()))
        self.time, self.status = time.time(), None
        with vendor.lock:
            vendor.requests.append(self)
            self.number = len(vendor.requests)
        vendor.meddle(self)
        if self.status is None:
            self.send_page()

    def page(self):
        vendor, params = self.server, self.params
        rows = [row for row in vendor.records if vendor.is_within(row, params)]
        size = min(int(params.get("limit", 100)), vendor.cap)
        start = int(params.get("offset", str(params.get("cursor", "c0"))[1:]))
        if "page" in params:
            start = (int(params["page"]) - vendor.first_page) * size
        self.start, cursor = start, f"c{start + size}" if start + size < len(rows) else None
        link = cursor and f"{vendor.url}/taps?{urlencode(params | {'cursor': cursor})}"
        return {
            "transactions": rows[start : start + size],
            "total": len(rows),
            "next_cursor": cursor,
            "links": {"next": link},
        }

    def send_page(self, **headers):
        page = self.page()
        if link := page["links"]["next"]:
            headers["Link"] = f'<{self.server.url}/taps>; rel="first", <{link}>; rel="next"'
        self.send_json(self.server.edit(page, self) or page, **headers)

    def send_json(self, value, status=200, **headers):
        self.answer(status, json.dumps(value, indent=self.server.indent).encode(), **headers)

    def reset(self):
        self.status, self.close_connection = "reset", True
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.connection.close()

    def cut_off(self):
        body = json.dumps(self.page()).encode()
        self.answer(200, body[: len(body) // 2], **{"Content-Length": len(body)})
        self.close_connection = True


class Vendor(Site):
    """Serves `records` by offset, page, cursor or link. `meddle` sees each request first, and may answer it. `edit`
    may change or replace the page."""

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass, self.lock = Call, threading.Lock()
        self.records, self.cap, self.first_page, self.indent = [], 10**9, 1, None
        self.behave()

    def behave(self):
        self.meddle, self.edit = lambda call: None, lambda page, call: None

    @staticmethod
    def is_within(row, params):
        if "since" not in params and "until" not in params:
            return True
        when = datetime.fromisoformat(row["tap_timestamp"])
        since, until = params.get("since", "0001-01-01T00:00Z"), params.get("until", "9999-01-01T00:00Z")
        return datetime.fromisoformat(since) <= when < datetime.fromisoformat(until)

    def feed(self, style="cursor", *lines, limit=2, paging="", retry=QUICK, path="/taps"):
        """The lines of a feed's config."""
        keys = ", ".join(filter(None, [PAGING.get(style, style), f'limit_param = "limit", limit = {limit}', paging]))
        head = f'kind = "fare-taps"\nurl = "{self.url}{path}"\nrecords = "/transactions"'
        return "\n".join([head, f"paging = {{ {keys} }}" if style else "", retry, *lines])

    def asked(self, name):
        return [call.params.get(name) for call in self.requests]

    def check(self, project):
        """The lake holds exactly the vendor's records and their sum, none twice."""
        stored = project.stored("(transaction_id, amount)", "fare_taps")
        assert stored == sorted((row["transaction_id"], Decimal(row["amount"])) for row in self.records)


@pytest.fixture
def vendor():
    with Vendor() as server:
        server.records = some_taps(7)
        yield server
