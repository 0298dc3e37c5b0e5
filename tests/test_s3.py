"""What is particular to S3."""

import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

from buckets import HOST, SECRET, WRITER, Relay, Reply, only
from test_buckets import telemetry

pytestmark = only("s3")


def test_wrong_credentials_are_named_and_not_shown(stored):
    message = stored.run("audit", env={"AWS_SECRET_ACCESS_KEY": "hunter2"}, status=2).stderr
    assert "check the AWS credentials" in message and "hunter2" not in message


def test_listings_and_removals_go_past_a_page(stored):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: stored.put(f"_staging/feed_id=bins/{number}.tmp", b""), range(1005)))
    stored.ingest(*telemetry(stored, range(5)))
    assert stored.keys("_staging/") == []


def test_a_file_too_large_for_one_copy_is_copied_in_parts(stored):
    relay = stored.relay()
    too_large = Reply(400, body=b"<Error><Code>InvalidRequest</Code><Message>Too large</Message></Error>")
    relay.meddle = lambda request: (
        too_large if "x-amz-copy-source" in request.headers and not request.names("uploadId") else relay.store(request)
    )
    for numbers in (range(5), range(5, 9)):
        stored.ingest(*telemetry(stored, numbers), env=relay.env)
    assert any("x-amz-copy-source-range" in request.headers for request in relay.seen)
    stored.run("audit")


def test_conditional_writes_that_meet_are_tried_again(stored):
    relay, met = stored.relay(), set()

    def conflict_once(request):
        if "if-none-match" not in request.headers or request.target in met:
            return relay.store(request)
        met.add(request.target)
        return Reply(409, body=b"<Error><Code>ConditionalRequestConflict</Code></Error>")

    relay.meddle = conflict_once
    assert stored.ingest(*telemetry(stored, range(5)), env=relay.env)["status"] == "published"
    assert len(met) == 4


def test_a_private_certificate_is_trusted_only_when_it_is_named(stored):
    key, certificate = stored.folder / "key.pem", stored.folder / "certificate.pem"
    subject = ("-subj", "/CN=store", "-addext", f"subjectAltName=IP:{HOST}")
    making = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-keyout", key, "-out", certificate, *subject]
    subprocess.run(making, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    relay = Relay(stored.server)
    relay.socket = context.wrap_socket(relay.socket, server_side=True)
    with relay:
        env = {"AWS_ENDPOINT_URL": relay.url.replace("http", "https"), "AWS_MAX_ATTEMPTS": "1"}
        assert "certificate" in stored.run("ingest", *telemetry(stored, range(5)), env=env, status=3).stderr
        assert stored.ingest(*telemetry(stored, range(5)), env=env | {"AWS_CA_BUNDLE": str(certificate)})["valid"] == 5


def test_credentials_come_from_a_profile(stored):
    (stored.folder / "keys").write_text(f"[lake]\naws_access_key_id = {WRITER}\naws_secret_access_key = {SECRET}\n")
    env = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}
    env |= {"AWS_SHARED_CREDENTIALS_FILE": str(stored.folder / "keys"), "AWS_PROFILE": "lake"}
    assert stored.ingest(*telemetry(stored, range(5)), env=env)["valid"] == 5
