"""SeaweedFS as an S3 on loopback, and a relay that shows each request to a store. The tests use these too."""

import contextlib
import http.client
import json
import os
import random
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

HOST = "127.0.0.1"
BUCKET = "transit"
WRITER, READER, SECRET = "writer", "reader", "not-a-real-secret"
# Until a test names its server, the SDKs have dummy credentials and a closed port, and ask no metadata service.
SEALED_OFF = {
    "AWS_ACCESS_KEY_ID": WRITER,
    "AWS_SECRET_ACCESS_KEY": SECRET,
    "AWS_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_ENDPOINT_URL": f"http://{HOST}:1",
    "CLOUD_STORAGE_EMULATOR_ENDPOINT": f"http://{HOST}:1",
    "GCE_METADATA_ROOT": f"{HOST}:1",
    "no_proxy": HOST,
}


def seal_off() -> None:
    """Replaces this process's cloud settings, and so those of its children."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "GOOGLE_", "CLOUD_STORAGE_"))]:
        del os.environ[name]
    os.environ.update(SEALED_OFF)


def free_ports(count: int) -> list[int]:
    """They lie below the range that the system hands out, so they are still free when a slow server binds them."""
    ports: set[int] = set()
    while len(ports) < count:
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind((HOST, random.SystemRandom().randrange(10_000, 30_000)))
            ports.add(probe.getsockname()[1])
    return list(ports)


@dataclass
class Request:
    method: str
    target: str
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""

    def names(self, text: str) -> bool:
        return text in unquote(self.target)


@dataclass
class Reply:
    status: int
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""


def send(port: int, request: Request) -> Reply:
    """Sends the headers as they are, since a signature covers them."""
    with contextlib.closing(http.client.HTTPConnection(HOST, port, timeout=120)) as connection:
        connection.putrequest(request.method, request.target, "host" in request.headers, skip_accept_encoding=True)
        for name, value in request.headers.items():
            connection.putheader(name, value)
        if request.body and not {"content-length", "transfer-encoding"} & set(request.headers):
            connection.putheader("content-length", str(len(request.body)))
        connection.endheaders(request.body)
        reply = connection.getresponse()
        return Reply(reply.status, {name.lower(): value for name, value in reply.getheaders()}, reply.read())


class Relay(ThreadingHTTPServer):
    """Passes requests to a store through `meddle`, which may hold one back, or return None to lose its reply."""

    request_queue_size = 128

    def __init__(self, store: Callable[[Request], Reply]) -> None:
        super().__init__((HOST, 0), _Handler)
        self.store = store
        self.meddle: Callable[[Request], Reply | None] = store
        self.seen: list[Request] = []
        self.url = f"http://{HOST}:{self.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Relay

    def read_body(self) -> bytes:
        if "transfer-encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        chunks = []
        while True:
            line = self.rfile.readline()
            chunks += [line, self.rfile.read(int(line or b"0", 16) + 2)]
            if int(line or b"0", 16) == 0:
                return b"".join(chunks)

    def relay(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items() if name.lower() != "expect"}
        request = Request(self.command, self.path, headers, self.read_body())
        self.server.seen.append(Request(self.command, self.path, headers))
        reply = self.server.meddle(request)
        if reply is None:
            self.close_connection = True
            return
        self.send_response_only(reply.status)
        length = {} if self.command == "HEAD" and reply.headers else {"content-length": str(len(reply.body))}
        for name, value in (reply.headers | length).items():
            if name not in ("transfer-encoding", "connection"):
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else reply.body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # The client was killed.
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _takes_writes(port: int) -> bool:
    """Asks the filer, which needs no signature. Its first write also makes the bucket."""
    try:
        return send(port, Request("PUT", f"/buckets/{BUCKET}/ready", body=b"x" * 4096)).status < 300
    except OSError:
        return False


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


@contextlib.contextmanager
def seaweedfs(folder: Path) -> Iterator[int]:
    """Yields the port of an S3 that has BUCKET, which WRITER may change and READER may only read."""
    folder.mkdir(parents=True)
    rights = {WRITER: ["Admin", "Read", "List", "Write"], READER: ["Read", "List"]}
    identities = [
        {"name": name, "credentials": [{"accessKey": name, "secretKey": SECRET}], "actions": actions}
        for name, actions in rights.items()
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = [
        *("weed", "server", "-dir=.", f"-ip={HOST}", f"-ip.bind={HOST}", f"-s3.ip.bind={HOST}"),
        *("-master.peers=none", "-master.telemetry=false", "-master.volumeSizeLimitMB=1024"),
        *("-volume.max=100", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock"),
        *("-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock"),
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    with (folder / "log").open("w") as log, subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server:
        try:
            deadline = time.monotonic() + 120
            while not (_listens(ports["s3.port"]) and _takes_writes(ports["filer.port"])):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"SeaweedFS did not start: {(folder / 'log').read_text()[-2000:]}")
                time.sleep(0.1)
            yield ports["s3.port"]
        finally:
            server.kill()
