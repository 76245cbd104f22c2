"""Nobody gets in who shouldn't."""

import re
import stat
from pathlib import Path

import httpx
import pytest
import yaml

from tests.service.helpers import SECRET, WORKER_SECRET, part, point_pair, refusal, reply_to_headers

OTHER_SITE = "other-site.example"


def routes(service, under=""):
    """Each method and path in the API's own description, with made-up parameters."""
    paths = service.get("/openapi.json")["paths"]
    listed = [(method, re.sub(r"\{\w+}", "0", path)) for path in paths for method in paths[path]]
    return [(method, path.removeprefix("/api/v1")) for method, path in listed if path.startswith(f"/api/v1{under}")]


def test_by_default_only_loopback_is_open(service):
    family = [service.process, *service.process.children(recursive=True)]
    listening = {link.laddr.ip for each in family for link in each.net_connections() if link.status == "LISTEN"}
    assert listening == {"127.0.0.1"}
    broker_socket = Path(part(service, "api").environ()["HOMOLOG_BROKER_URL"].removeprefix("redis+socket://"))
    for folder in (service.data_dir, broker_socket.parent):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": f"https://{OTHER_SITE}"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": OTHER_SITE, "Origin": f"http://{OTHER_SITE}"},  # a name that was pointed at this machine
        {"Host": f"localhost.{OTHER_SITE}"},
        {"Host": f"127.0.0.1.{OTHER_SITE}:8000"},
    ],
    ids=str,
)
def test_another_site_can_neither_submit_nor_read(service, headers):
    for method, path in set(routes(service)) - set(routes(service, "/worker")):
        reply = service.client.request(method, path, headers=headers)
        refusal(reply, 403, "forbidden")
        assert not any(name.startswith("access-control") for name in reply.headers)
    refusal(reply_to_headers(service, "/jobs", 1000, **headers), 403, "forbidden")


@pytest.mark.parametrize("host", ["localhost:8000", "127.0.0.1:8000", "[::1]:8000", "LOCALHOST"])
def test_the_page_itself_gets_in_under_any_loopback_name(service, host):
    reply = service.client.get("/jobs", headers={"Host": host, "Origin": f"http://{host}"})
    assert reply.status_code == 200
    assert reply.headers["cross-origin-resource-policy"] == "same-origin"
    assert "frame-ancestors 'none'" in reply.headers["content-security-policy"]


def test_another_address_gets_a_token_that_outlasts_a_restart(start_service):
    first = start_service("--host", "0.0.0.0", workers=0)
    token = first.expect(r"Access token: (\S{32,})")[1]
    refusal(first.client.get("/jobs"), 401, "unauthorized")
    assert stat.S_IMODE((first.data_dir / "token").stat().st_mode) == 0o600
    first.stop()
    second = start_service("--host", "0.0.0.0", workers=0, data_dir=first.data_dir)
    headers = {"Authorization": f"Bearer {token}", "Host": "lab-server:8000"}
    assert second.client.get("/jobs", headers=headers).json() == []


def test_every_route_checks_its_own_token_before_the_body(hub):
    for method, path in set(routes(hub)) - {("get", "/health"), *routes(hub, "/session")}:
        wrong = SECRET if path.startswith("/worker") else WORKER_SECRET
        for header in ("", "Bearer", f"Bearer {wrong}", f"Bearer {SECRET[:-1]}", "Bearer é".encode()):
            refusal(hub.client.request(method, path, headers={"Authorization": header}), 401, "unauthorized")
    for path in ("/jobs", "/batches", "/worker/heartbeat"):
        refusal(reply_to_headers(hub, path, 10**9), 401, "unauthorized")
    assert SECRET not in hub.log


def test_worker_routes_need_their_token_on_loopback_too(service):
    assert len(routes(service, "/worker")) > 4
    for method, path in routes(service, "/worker"):
        refusal(service.client.request(method, path), 401, "unauthorized")


def test_a_browser_exchanges_the_token_for_a_cookie(hub):
    with httpx.Client(base_url=hub.client.base_url, trust_env=False, timeout=None) as browser:
        refusal(browser.post("/session", json={"token": "wrong"}), 401, "unauthorized")
        refusal(browser.get("/jobs"), 401, "unauthorized")
        cookie = browser.post("/session", json={"token": f" {SECRET}\n"}).headers["set-cookie"]
        assert "HttpOnly" in cookie and "SameSite=strict" in cookie and SECRET not in cookie
        assert browser.get("/jobs").json() == []
        refusal(browser.post("/examples/points", headers={"Origin": "http://127.0.0.1:1"}), 403, "forbidden")
        assert browser.get("/session").json() == {"needs_token": True, "is_signed_in": True}
        browser.delete("/session").raise_for_status()
        assert browser.get("/session").json() == {"needs_token": True, "is_signed_in": False}
        refusal(browser.get("/jobs"), 401, "unauthorized")


def test_two_services_on_one_host_leave_each_other_signed_in(hub, start_service):
    other = start_service(workers=0, token="another")
    with httpx.Client(trust_env=False, timeout=None) as browser:  # like a browser, it keeps cookies by host alone
        for each, token in (hub, SECRET), (other, "another"):
            browser.post(f"{each.url}/api/v1/session", json={"token": token}).raise_for_status()
        assert [browser.get(f"{each.url}/api/v1/jobs").status_code for each in (hub, other)] == [200, 200]
        browser.delete(f"{other.url}/api/v1/session")
        assert [browser.get(f"{each.url}/api/v1/jobs").status_code for each in (hub, other)] == [200, 401]


@pytest.mark.parametrize(
    ("host", "origin", "status"),
    [
        ("lab.example:443", "https://lab.example", 200),
        ("Lab.example", "https://lab.example", 200),
        ("lab.example:80", "http://lab.example", 200),
        ("lab.example:443", "http://lab.example", 403),
        ("lab.example:443", "https://lab.example:8443", 403),
        ("lab.example", "https://lab.example:8443", 403),
    ],
)
def test_a_proxy_may_add_the_usual_port(hub, host, origin, status):
    assert hub.client.get("/jobs", headers={"Host": host, "Origin": origin}).status_code == status


def test_job_ids_are_128_random_bits(hub):
    ids = [hub.submit(*point_pair())["id"] for _ in range(20)]
    assert all(re.fullmatch("[0-9a-f]{32}", each) for each in ids)
    assert all(len(set(digits)) > 4 for digits in zip(*ids, strict=True))


def test_compose_publishes_only_the_api_and_has_no_default_secret():
    text = (Path(__file__).parents[2] / "docker-compose.yml").read_text()
    services = yaml.safe_load(text)["services"]
    assert [name for name, settings in services.items() if "ports" in settings] == ["api"]
    assert all("healthcheck" in settings for settings in services.values())
    fallbacks = re.findall(r"\$\{HOMOLOG_\w*(?:TOKEN|PASSWORD)(.*?)}", text)
    assert fallbacks and all(fallback == ":-" or fallback.startswith(":?") for fallback in fallbacks)
