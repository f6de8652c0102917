"""A person who opens an address gets a page, where a program gets a problem reply."""

from tests.fixtures import on_sqlite
from tests.service.inline import refused

BROWSER = {"Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"}
JAVA = {"Accept": "text/html, image/gif, image/jpeg, */*; q=0.2"}


@on_sqlite
def test_only_a_browser_is_sent_to_sign_in_or_shown_a_page(service):
    refused(service.get("/v1/jobs/none", headers=BROWSER), 404)  # It has a token.
    del service.headers["Authorization"]
    refused(service.get("/v1/jobs", headers=JAVA), 401)
    refused(service.post("/v1/jobs", headers=BROWSER), 401)

    sent_on = service.get("/v1/jobs?limit=1&x=a%26b", headers=BROWSER)
    assert (sent_on.url.path, sent_on.url.params["next"]) == ("/signin", "/v1/jobs?limit=1&x=a%26b")
    nowhere = service.get("/nowhere", headers=BROWSER)
    assert nowhere.status_code == 404
    assert "Check that the address is complete." in nowhere.text
