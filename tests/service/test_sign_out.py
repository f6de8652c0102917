import hmac
import time

from sqlalchemy import select

from app.store.core.tables import SignOut
from tests.service.inline import TOKEN

PAGE = {"Cgan-Session": "owner"}
COOKIE = "cgan_owner_0"


def sign_in(service):
    cookie = service.post("/session", content=TOKEN, headers=PAGE).cookies[COOKIE]
    service.cookies.clear()
    return cookie


def send(service, method, path, cookie, headers=PAGE):
    headers = headers | {"Authorization": "", "Cookie": f"{COOKIE}={cookie}"}
    return service.request(method, path, headers=headers).status_code


def expiries(database):
    with database.reading() as session:
        return list(session.scalars(select(SignOut.expires_at)))


def test_a_sign_out_ends_that_cookie_and_no_other_of_the_same_second(service, monkeypatch):
    moment = time.time()
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: moment)
        here, elsewhere = sign_in(service), sign_in(service)
    assert send(service, "DELETE", "/v1/session", here, headers={}) == 403
    assert send(service, "GET", "/v1/jobs", here) == 200
    assert [send(service, "DELETE", "/v1/session", here) for _ in range(2)] == [204, 204]
    for copy in (here, f'"{here}"', f"0{here}", here.upper()):
        assert send(service, "GET", "/v1/jobs", copy) == 401
    assert service.post("/session", content=here, headers=PAGE).status_code == 401
    assert send(service, "GET", "/v1/jobs", elsewhere) == 200


def test_a_cookie_of_the_first_format_works_until_its_page_signs_out(service):
    expiry = int(time.time()) + 1000
    signature = hmac.digest(TOKEN.encode(), f"cookie {expiry}".encode(), "sha256").hex()[:40]
    cookie = f"{expiry}.{signature}"
    assert send(service, "GET", "/v1/jobs", cookie) == 200
    service.cookies.set(COOKIE, cookie, path="/v1")
    assert service.delete("/session", headers=PAGE).status_code == 204
    assert send(service, "GET", "/v1/jobs", cookie) == 401


def test_only_genuine_cookies_are_stored_and_only_until_they_expire(service, database):
    with database.writing() as session:
        session.add(SignOut(digest=b"expired", expires_at=1))
    for junk in ("", "9999999999.abc", "x.y.z"):
        assert send(service, "DELETE", "/v1/session", junk) == 204
    first, second = sign_in(service), sign_in(service)
    for cookie in (first, second):
        send(service, "DELETE", "/v1/session", cookie)
    assert sorted(expiries(database)) == [int(c.partition(".")[0]) for c in (first, second)]
