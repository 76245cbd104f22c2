"""The service as docs/deployment.md sets it up: behind nginx, and with a Redis and a worker of the user's own."""

import os
import re
import shutil
import socket
import ssl
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest
from kombu.exceptions import OperationalError

from homolog.core.errors import OptionError
from homolog_api.settings import Settings
from homolog_lab.local_service import Command, LocalService, until
from homolog_worker.broker import PROBE_SECONDS, create_celery
from tests.service.helpers import SECRET, WORKER_SECRET, events, library_result, point_pair, refusal

PASSWORD = "a/b+c?d#e@f="
SERVER, WORKER = "10.0.0.1", "10.0.0.2"  # the ends of a cable between two namespaces of the test's own
MANUAL = (Path(__file__).parents[2] / "docs/deployment.md").read_text()


def program(name):
    return shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip(f"needs {name}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def running(command, host, port):
    def is_listening():
        assert process.poll() is None
        with suppress(ConnectionError), socket.create_connection((host, port)):
            return True

    with subprocess.Popen(list(map(str, command))) as process:
        try:
            until(is_listening)
            yield
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """Signed by itself, with its key in the same file."""
    path = tmp_path_factory.mktemp("tls") / "certificate.pem"
    flags = f"req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1,IP:{SERVER} -keyout -"
    path.write_bytes(subprocess.run([program("openssl"), *flags.split()], capture_output=True, check=True).stdout)
    return path


def redis(certificate, host, port):
    tls = [
        "--tls-port",
        port,
        "--tls-cert-file",
        certificate,
        "--tls-key-file",
        certificate,
        "--tls-auth-clients",
        "no",
    ]
    flags = ["--bind", host, "--port", 0, "--save", "", "--dir", certificate.parent, "--requirepass", PASSWORD]
    return running([program("redis-server"), *tls, *flags], host, port)


@contextmanager
def nginx(folder, certificate, service, port):
    """With the manual's own server block."""
    block = re.search(r"```nginx\n(.*?)```", MANUAL, re.DOTALL)[1].replace("listen 443", f"listen 127.0.0.1:{port}")
    block = re.sub(r"/etc/ssl/\S+;", f"{certificate};", block).replace("http://127.0.0.1:8000", service.url)
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    settings = "daemon off; master_process off; pid pid; error_log stderr; events {}"
    (folder / "nginx.conf").write_text(f"{settings} http {{ access_log off; {scratch} {block} }}")
    with running([program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"], "127.0.0.1", port):
        yield


@pytest.fixture
def own_network():
    """This thread, and all that it starts, get a network with nothing else on it."""
    ip = program("ip")
    with Path("/proc/thread-self/ns/net").open() as earlier:
        try:
            os.unshare(os.CLONE_NEWNET)
        except PermissionError:
            pytest.skip("needs to be root, to make a network namespace")
        try:
            subprocess.run([ip, "link", "set", "lo", "up"], check=True)
            yield
        finally:
            os.setns(earlier, os.CLONE_NEWNET)


def test_a_browser_signs_in_uploads_and_follows_a_job_through_nginx(hub, certificate, tmp_path):
    port, trust = free_port(), ssl.create_default_context(cafile=certificate)
    origin, (source, target) = f"https://127.0.0.1:{port}", point_pair()
    with (
        nginx(tmp_path, certificate, hub, port),
        httpx.Client(base_url=f"{origin}/api/v1", headers={"Origin": origin}, verify=trust, trust_env=False) as browser,
    ):
        browser.timeout = 60
        refusal(browser.get("/jobs"), 401, "unauthorized")
        assert "Secure" in browser.post("/session", json={"token": SECRET}).raise_for_status().headers["set-cookie"]
        files = {"source": source, "target": ("large.csv", target.data * 5000)}  # past nginx's own limit of 1 MB
        job = browser.post("/jobs", files=files).raise_for_status().json()
        with browser.stream("GET", f"/jobs/{job['id']}/events") as reply:
            stream = events(reply)
            assert next(stream)["status"] == "queued"  # it arrives while the stream is open
            hub.post(f"/jobs/{job['id']}/cancel")
            assert [each["status"] for each in stream] == ["cancelled"]
        refusal(browser.get("/jobs", headers={"Origin": "https://127.0.0.1"}), 403, "forbidden")
        browser.delete("/session").raise_for_status()
        refusal(browser.get("/jobs"), 401, "unauthorized")


def test_a_broker_gets_its_password_only_with_a_trusted_certificate_and_is_probed_while_idle(certificate, monkeypatch):
    def connect(address):
        monkeypatch.setenv("CELERY_BROKER_URL", "memory://")  # another program's
        url = Settings.load(broker_url=f"rediss://:{PASSWORD}@{address}").broker_url
        assert Settings.load(broker_url=url).broker_url == url  # as `serve` hands it to its parts
        return create_celery(url).connection_for_read().ensure_connection(max_retries=0)

    port = free_port()
    with redis(certificate, "127.0.0.1", port):
        for address in f"127.0.0.1:{port}", f"localhost:{port}?ssl_ca_certs={certificate}":
            with pytest.raises(OperationalError, match="certificate verify failed"):
                connect(address)
        with connect(f"127.0.0.1:{port}?ssl_ca_certs={certificate}") as connection:
            client = connection.default_channel.client
            assert client.ping()
            link = client.connection_pool.get_connection()._sock
            assert link.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
            assert all(link.getsockopt(socket.IPPROTO_TCP, option) < 60 for option in PROBE_SECONDS)


def test_a_broker_address_that_cannot_be_read_is_refused_without_its_password():
    with pytest.raises(OptionError, match="HOMOLOG_BROKER_URL") as raised:
        Settings.load(broker_url=f"redis://user:{SECRET}")
    assert SECRET not in str(raised.value)


def test_a_worker_on_another_network_joins_through_redis(own_network, certificate, tmp_path, monkeypatch):
    ip = program("ip")
    if subprocess.run([ip, *["link", "add", "name", "near", "type", "veth", "peer", "name", "far"]]).returncode:
        pytest.skip("needs the kernel's veth devices")
    for words in f"address add {SERVER}/30 dev near", "link set near up":
        subprocess.run([ip, *words.split()], check=True)

    class Elsewhere(Command):
        script = f'until {ip} address add {WORKER}/30 dev far; do sleep 0.1; done; {ip} link set far up; exec "$@"'
        program = ("unshare", "--net", "sh", "-c", script, "sh", *Command.program)

    monkeypatch.setenv("CELERY_BROKER_URL", "memory://")
    shared = {"broker_url": f"rediss://:{PASSWORD}@{SERVER}:6379?ssl_ca_certs={certificate}"}
    shared |= {"worker_token": WORKER_SECRET, "warm_up": []}
    with (
        redis(certificate, SERVER, 6379),
        LocalService(tmp_path / "server", host=SERVER, token=SECRET, workers=0, **shared) as service,
        Elsewhere(tmp_path / "worker", "worker", api_url=service.url, **shared) as worker,
    ):
        worker.expect('Cannot find device "far"')  # it is in its namespace by now
        subprocess.run([ip, "link", "set", "far", "netns", str(worker.process.pid)], check=True)
        job = service.finish(service.submit(*point_pair()))
        assert service.download(job) == library_result(*point_pair())
        assert job["id"] in worker.log
        assert "a/b" not in service.log + worker.log
