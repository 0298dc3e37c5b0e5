"""Lakes in a folder, in SeaweedFS and in a GCS emulator, behind one interface."""

import contextlib
import json
import logging
import os
import shutil
import subprocess
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import parse_qs, quote, urlsplit

import pyarrow.fs
import pytest
from gcp_storage_emulator.server import create_server

from feeds import DATE, write
from lakes import Lake

sys.path.append(str(Path(__file__).resolve().parent.parent / "bench"))
from loopback import BUCKET, HOST, SECRET, WRITER, Relay, Reply, Request, free_ports, seal_off, seaweedfs, send

seal_off()


class S3:
    scheme, variable = "s3", "AWS_ENDPOINT_URL"

    def __init__(self, port):
        self.port, self.url = port, f"http://{HOST}:{port}"
        self.files = pyarrow.fs.S3FileSystem(
            access_key=WRITER, secret_key=SECRET, region="us-east-1", endpoint_override=self.url
        )

    def __call__(self, request):
        return send(self.port, request)

    def list(self, prefix):
        found = self.files.get_file_info(pyarrow.fs.FileSelector(f"{BUCKET}/{prefix}", True, recursive=True))
        return [file.path.removeprefix(BUCKET + "/") for file in found if file.is_file]

    def get(self, name):
        with self.files.open_input_stream(f"{BUCKET}/{name}", compression=None) as stream:
            return stream.read()

    def put(self, name, data):
        with self.files.open_output_stream(f"{BUCKET}/{name}", compression=None) as stream:
            stream.write(data)


class Gcs:
    """The emulator ignores ifGenerationMatch, so that is enforced here, in front of it."""

    scheme, variable = "gs", "CLOUD_STORAGE_EMULATOR_ENDPOINT"
    OBJECTS = f"/storage/v1/b/{BUCKET}/o"

    def __init__(self, port):
        self.port, self.turn = port, threading.Lock()

    def __call__(self, request):
        url = urlsplit(request.target)
        query = {name: value for name, (value,) in parse_qs(url.query).items()}
        with self.turn:
            if "ifGenerationMatch" in query:
                path = f"{self.OBJECTS}/{quote(query['name'], '')}" if "name" in query else url.path
                found = send(self.port, Request("GET", path))
                if query["ifGenerationMatch"] != (json.loads(found.body)["generation"] if found.status == 200 else "0"):
                    return Reply(412 if found.status == 200 or "name" in query else 404)
            return send(self.port, request)

    def list(self, prefix):
        reply = self(Request("GET", f"{self.OBJECTS}?prefix={quote(prefix, '')}"))
        return [item["name"] for item in json.loads(reply.body)["items"]]

    def get(self, name):
        return self(Request("GET", f"{self.OBJECTS}/{quote(name, '')}?alt=media")).body

    def put(self, name, data):
        target = f"/upload{self.OBJECTS}?uploadType=media&name={quote(name, '')}"
        assert self(Request("POST", target, body=data)).status == 200


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("s3") / "seaweedfs"
    with seaweedfs(folder) as port:
        yield S3(port)
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def gs_server():
    (port,) = free_ports(1)
    logging.getLogger("gcp_storage_emulator").setLevel(logging.CRITICAL)
    with create_server(HOST, port, in_memory=True, default_bucket=BUCKET):
        server = Gcs(port)
        with Relay(server) as relay:
            server.url = relay.url
            yield server


class Stored:
    """A lake of its own, in a server's bucket or, without a server, in a folder."""

    def __init__(self, gateline, folder, server=None):
        self.gateline, self.folder, self.server = gateline, folder, server
        self.prefix = f"lakes/{uuid.uuid4().hex}/"
        self.url = f"{server.scheme}://{BUCKET}/{self.prefix}" if server else f"{folder}/{self.prefix}"
        self.env = {server.variable: server.url} if server else {}
        self.cleanup = contextlib.ExitStack()

    def run(self, command, *flags, env=None, **options):
        return self.gateline(command, "--lake", self.url, *flags, env=self.env | (env or {}), **options)

    def start(self, command, *flags, env=None):
        from conftest import PROGRAM

        arguments = [PROGRAM, command, "--lake", self.url, *map(str, flags)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = subprocess.Popen(arguments, cwd=self.folder, env=os.environ | self.env | (env or {}), **pipes)
        self.cleanup.enter_context(process)
        self.cleanup.callback(process.kill)
        return process

    def timetable(self, files, feed="metro"):
        """The flags that have `ingest` load a dict of files."""
        return write(files, self.folder / f"{uuid.uuid4().hex}.zip"), "--feed", feed, "--feed-date", DATE

    def ingest(self, *flags, **options):
        return json.loads(self.run("ingest", *flags, "--format", "json", **options).stdout)

    def relay(self):
        """A way to the bucket for the runs that are given its `env`."""
        relay = self.cleanup.enter_context(Relay(self.server))
        relay.env = {self.server.variable: relay.url}
        return relay

    def keys(self, folder=""):
        if not self.server:
            return sorted(
                str(path.relative_to(self.url)) for path in Path(self.url, folder).rglob("*") if path.is_file()
            )
        return sorted(name.removeprefix(self.prefix) for name in self.server.list(self.prefix + folder))

    def get(self, key):
        return self.server.get(self.prefix + key) if self.server else Path(self.url, key).read_bytes()

    def put(self, key, data):
        if self.server:
            return self.server.put(self.prefix + key, data)
        Path(self.url, key).parent.mkdir(parents=True, exist_ok=True)
        return Path(self.url, key).write_bytes(data)

    def download(self, *folders):
        """The lake, or some of its folders, as another client finds it."""
        root = self.folder / uuid.uuid4().hex

        def fetch(key):
            (root / key).parent.mkdir(parents=True, exist_ok=True)
            (root / key).write_bytes(self.get(key))

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(fetch, [key for folder in folders or [""] for key in self.keys(folder)]))
        return Lake(self.gateline, root)


@pytest.fixture(params=["disk", "s3", "gs"])
def stored(request, gateline, tmp_path):
    """A lake in each kind of store; `only` chooses among them."""
    lake = Stored(
        gateline, tmp_path, None if request.param == "disk" else request.getfixturevalue(f"{request.param}_server")
    )
    with lake.cleanup:
        yield lake


def only(*kinds):
    return pytest.mark.parametrize("stored", kinds, indirect=True)
