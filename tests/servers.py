"""A web server and an OpenSSH server on loopback, for `gateline run` to fetch files from."""

import getpass
import hashlib
import os
import shutil
import socket
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        site, path = self.server, self.path.split("?")[0]
        site.requests.append(self)
        self.status = None
        if site.detours.get(path):
            site.detours[path].pop(0)(self)
        elif path not in site.files:
            self.answer(404)
        else:
            body = site.files[path]
            tag = {"ETag": f'"{hashlib.sha256(body).hexdigest()}"'} if site.has_tags else {}
            is_known = tag and self.headers["If-None-Match"] == tag["ETag"]
            self.answer(304 if is_known else 200, b"" if is_known else body, **tag)

    def answer(self, status, body=b"", **headers):
        self.status = status
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    """Serves `files` by path. A path's `detours` are functions that each answer one request first."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.detours, self.requests, self.has_tags = {}, {}, [], True
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        pass

    def hang(self, _request):
        self.closing.wait()

    def statuses(self):
        return [request.status for request in self.requests]


@pytest.fixture
def site():
    with Site() as server:
        yield server


class Sshd:
    def __init__(self, folder):
        self.folder, self.files, self.port = folder, folder / "files", free_port()
        self.files.mkdir()
        for key in ("host", "client", "other"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
        settings = {
            "ListenAddress": f"127.0.0.1:{self.port}",
            "HostKey": folder / "host",
            "AuthorizedKeysFile": folder / "client.pub",
            "PidFile": "none",
            "StrictModes": "no",
            "PasswordAuthentication": "no",
            "PerSourcePenalties": "no",
            "Subsystem": "sftp internal-sftp",
        }
        (folder / "config").write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
        # Under root, sshd wants an account and a folder of its own on the machine.
        is_root = os.geteuid() == 0
        self.user = "nobody" if is_root else getpass.getuser()
        as_user = ["unshare", "--user", "--map-user=65534", "--map-group=65534"] if is_root else []
        command = [*as_user, shutil.which("sshd"), "-D", "-f", folder / "config", "-E", folder / "log"]
        self.process = subprocess.Popen(command)
        wait_until(lambda: self.process.poll() is not None or "listening" in self.log())
        assert self.process.poll() is None, self.log()

    def log(self):
        return (self.folder / "log").read_text() if (self.folder / "log").exists() else ""

    def source(self, pattern, host_key="host", client_key="client"):
        """The lines of a feed's config."""
        known = self.folder / f"known-{host_key}"
        known.write_text(f"[127.0.0.1]:{self.port} " + (self.folder / f"{host_key}.pub").read_text())
        return (
            f'url = "sftp://{self.user}@127.0.0.1:{self.port}{self.files}/{pattern}"\nknown_hosts = "{known}"\n'
            f'auth = {{ type = "ssh-key", key_file = "{self.folder / client_key}" }}\n'
        )


@pytest.fixture
def sshd(tmp_path_factory):
    server = Sshd(tmp_path_factory.mktemp("sshd"))
    yield server
    server.process.terminate()
    server.process.wait()
