"""Credentials: that they are sent as the vendor wants, afresh, to it alone, and are kept nowhere."""

import base64
import hashlib
import hmac
import ssl
import subprocess
import time

import pytest

from records import KEY
from vendor import Vendor

SECRET = "sk/Zq81xWv3+Lm92pQr7=Tt55yUi0"
TOKEN = "eyJtokenPart1x.tokenPart2y"
ENV = {"VENDOR_SECRET": SECRET}


def basic(text):
    return "Basic " + base64.b64encode(text.encode()).decode()


def is_signed(call):
    message = f"{call.command}\n{call.path}\n{call.headers['X-Time']}\n{hashlib.sha256(call.body).hexdigest()}"
    signature = hmac.new(SECRET.encode(), message.encode(), "sha256").hexdigest()
    return (
        call.headers["Authorization"] == f"HMAC me:{signature}" and abs(int(call.headers["X-Time"]) - time.time()) < 60
    )


def oauth(vendor):
    return (
        f'auth = {{ type = "oauth2", token_url = "{vendor.url}/token", client_id = "me", '
        'client_secret_env = "VENDOR_SECRET", client_auth = "body", scope = "taps" }'
    )


SCHEMES = {
    "bearer": (
        'auth = { type = "bearer", token_env = "VENDOR_SECRET" }',
        lambda call: call.headers["Authorization"] == f"Bearer {SECRET}",
    ),
    "basic": (
        'auth = { type = "basic", username = "me", password_env = "VENDOR_SECRET" }',
        lambda call: call.headers["Authorization"] == basic(f"me:{SECRET}"),
    ),
    "key in a header": (
        'auth = { type = "api-key", header = "X-Key", key_env = "VENDOR_SECRET" }',
        lambda call: call.headers["X-Key"] == SECRET,
    ),
    "key in the query": (
        'auth = { type = "api-key", param = "k", key_env = "VENDOR_SECRET" }',
        lambda call: call.params.get("k") == SECRET,
    ),
    "header": ('headers = { X-Key = { env = "VENDOR_SECRET" } }', lambda call: call.headers["X-Key"] == SECRET),
    "hmac": (
        'auth = { type = "hmac", key_id = "me", secret_env = "VENDOR_SECRET", '
        'message = "{method}\\n{target}\\n{timestamp}\\n{body_sha256}", '
        'headers = { Authorization = "HMAC {key_id}:{signature}", X-Time = "{timestamp}" } }',
        is_signed,
    ),
    "oauth2": (None, lambda call: call.headers["Authorization"] == f"Bearer {TOKEN}"),
}


def everything_kept(project, log):
    """Every byte that a run left, with Parquet and sealed files opened."""
    kept = [project.done.stdout, project.done.stderr, log.read_text()]
    for path in project.lake.path.rglob("*"):
        if path.suffix == ".parquet":
            kept += [text for (text,) in project.lake.duckdb.sql(f"select t::text from '{path}' t").fetchall()]
        elif path.suffix == ".sealed":
            kept.append(project.lake.gateline("unseal", path, env={"GATELINE_KEY": KEY}).stdout)
        elif path.is_file():
            kept.append(path.read_text("latin-1"))
    return "\n".join(kept)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_credentials_are_sent_and_kept_nowhere_though_the_server_repeats_them(project, vendor, scheme):
    line, is_admitted = SCHEMES[scheme]
    is_down = True

    def guard(call):
        if call.path == "/token":
            assert call.params == {
                "grant_type": "client_credentials",
                "scope": "taps",
                "client_id": "me",
                "client_secret": SECRET,
            }
            call.send_json({"access_token": TOKEN, "expires_in": 3600})
        elif not is_admitted(call):
            call.answer(401)
        elif is_down and call.params.get("cursor") == "c4":
            call.send_json({"error": f"{call.path} {call.headers}"}, status=[200, 500][call.number % 2])

    def echo(page, call):
        if scheme == "oauth2" and page["links"]["next"]:
            page["links"]["next"] += f"&access_token={TOKEN}"
        return page | {"request": f"{call.path} {call.headers}"}

    vendor.meddle, vendor.edit = guard, echo
    project.configure(taps=vendor.feed("link", line or oauth(vendor), f"card_data = {str(scheme == 'bearer').lower()}"))
    log = project.folder / "log"
    project.one("--log", log, env=ENV, status=3)
    kept = everything_kept(project, log)
    assert "cursor=c4" in kept and "User-Agent" in kept
    for part in ["Zq81xWv3", "Lm92pQr7", "Tt55yUi0", "tokenPart1x", basic(f"me:{SECRET}")[10:30], KEY]:
        assert part not in kept
    is_down = False
    assert project.one(env=ENV)["total"] == 3
    vendor.check(project)


def test_a_secret_in_a_file_may_rotate_during_a_pull(project, vendor):
    secret = project.drop("secret", "first\r\n")

    def rotate(call):
        if call.number == 2:
            secret.write_text("second\n")
        if call.headers["Authorization"] != f"Bearer {secret.read_text().strip()}":
            call.answer(401)

    vendor.meddle = rotate
    project.configure(taps=vendor.feed("cursor", 'auth = { type = "bearer", token_file = "secret" }'))
    project.one()
    assert vendor.statuses() == [200, 401, 200, 200, 200]


@pytest.mark.parametrize("lifetime", [1, None])
def test_a_token_that_expires_during_a_wait_is_renewed(project, vendor, lifetime):
    tokens = []

    def guard(call):
        if call.path == "/token":
            tokens.append(f"token-{call.number}")
            call.send_json({"access_token": tokens[-1], "expires_in": lifetime})
        elif call.headers["Authorization"] != f"Bearer {tokens[-1]}":
            call.answer(401)
        elif call.params.get("cursor") and 429 not in vendor.statuses():
            tokens.append("expired")
            call.answer(429, Retry_After=1)

    vendor.meddle = guard
    project.configure(taps=vendor.feed("cursor", oauth(vendor)))
    assert project.one(env=ENV)["total"] == 7
    assert vendor.statuses().count(401) == (0 if lifetime else 1)


def test_a_fixed_token_that_expires_stops_at_a_checkpoint(project, vendor):
    vendor.meddle = lambda call: call.number == 2 and call.answer(401)
    project.configure(taps=vendor.feed("cursor", SCHEMES["bearer"][0]))
    assert project.one(env=ENV, status=3)["valid"] == 2
    assert project.one(env=ENV)["total"] == 5


def test_a_secret_that_is_not_set_is_named(project, vendor):
    project.configure(taps=vendor.feed("cursor", SCHEMES["bearer"][0]))
    project.one(status=2)
    assert "VENDOR_SECRET is not set" in project.done.stderr and not vendor.requests


@pytest.mark.parametrize("scheme", ["bearer", "header", "key in the query"])
def test_a_redirect_to_another_server_carries_no_credentials(project, vendor, scheme):
    with Vendor() as other:
        other.records = vendor.records
        vendor.meddle = lambda call: call.answer(307, Location=other.url + call.path)
        project.configure(taps=vendor.feed("cursor", SCHEMES[scheme][0]))
        project.one(env=ENV)
        assert len(other.requests) == 4
        assert not any("Zq81xWv3" in f"{call.path}{call.headers}" for call in other.requests)


def test_a_next_link_to_another_server_is_not_followed(project, vendor):
    with Vendor() as other:
        vendor.edit = lambda page, call: page | {"links": {"next": f"{other.url}/taps"}}
        project.configure(taps=vendor.feed("link"))
        project.one(status=3)
        assert "not the feed's own" in project.done.stderr and not other.requests


def test_https_needs_a_certificate_that_is_trusted(project, vendor):
    key, certificate = project.folder / "key.pem", project.folder / "ca.pem"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=vendor -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    vendor.get_request = lambda: (context.wrap_socket(vendor.socket.accept()[0], server_side=True), None)
    vendor.url = vendor.url.replace("http:", "https:")
    project.configure(taps=vendor.feed())
    project.one(status=3)
    assert project.fetches("taps") == [("failed", None, "tls_error")] and not vendor.requests
    project.configure(taps=vendor.feed("link", 'ca_file = "ca.pem"'))
    project.one()
    vendor.check(project)


def test_a_key_in_the_url_is_not_archived_with_the_links_that_repeat_it(project, vendor):
    vendor.records[0]["device_id"] = "validator-by-the-door"
    project.configure(taps=vendor.feed("link", path="/taps?api_key=Zq81xWv3%2FLm92&sort_key=validator-by-the-door"))
    log = project.folder / "log"
    project.one("--log", log)
    kept = everything_kept(project, log)
    assert "cursor=c4" in kept and "Zq81xWv3" not in kept
    assert set(vendor.asked("api_key")) == {"Zq81xWv3/Lm92"}
    assert "validator-by-the-door" in project.stored("device_id", "fare_taps")
