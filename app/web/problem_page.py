"""What a person gets in place of a problem reply, after opening an address in a browser."""

from html import escape
from http import HTTPStatus
from pathlib import Path
from string import Template
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from app.web.routes import POLICY

PAGE = Template((Path(__file__).parent / "pages/problem.html").read_text(encoding="utf-8"))


def for_browser(request: Request, status: int, messages: list[str]) -> Response | None:
    """The sign-in page, or the problem in words. None if a program or a page's script is asking."""
    if not _is_opened_by_a_person(request):
        return None
    if status == HTTPStatus.UNAUTHORIZED:
        query = request.url.query
        address = quote(request.url.path) + (f"?{query}" if query else "")
        return RedirectResponse(f"/signin?next={quote(address, safe='')}", HTTPStatus.SEE_OTHER)
    title = "There is no such page" if status == HTTPStatus.NOT_FOUND else "This cannot be opened"
    if messages == [HTTPStatus(status).phrase]:  # No route took the address.
        messages = ["check that the address is complete"]
    cause = " ".join(f"{text[:1].upper()}{text[1:].removesuffix('.')}." for text in messages)
    page = PAGE.substitute(title=title, cause=escape(cause))
    return HTMLResponse(page, status, {"Content-Security-Policy": POLICY})


def _is_opened_by_a_person(request: Request) -> bool:
    # Some HTTP libraries accept text/html by default, but only browsers name XHTML too.
    wants_a_page = "application/xhtml+xml" in request.headers.get("accept", "")
    return request.method == "GET" and wants_a_page and "authorization" not in request.headers
