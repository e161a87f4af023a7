"""A second port that serves the women's pages and nothing else, for a hospital to make public."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http.request import split_domain_port
from waitress.server import create_server

from gravida.clinic.ops.threads import Dispatcher
from gravida.clinic.portal import uploads
from gravida.clinic.portal.access import PREFIX
from gravida.errors import InputError

_MOST_CONNECTIONS, _IDLE_SECONDS = 500, 60


def check(port: int | None, url: str | None, needs_url: bool) -> None:
    """Refuse options that would expose the staff's pages, or serve hers without HTTPS."""
    if url and port is None:
        raise InputError("Give --portal-port too, so that only her pages are at --portal-url.")
    if port is not None and needs_url and not url:
        raise InputError("Her pages need HTTPS from a proxy. Give its address with --portal-url.")
    address = urlsplit(url or "")
    has_more = address.path.strip("/") or address.query or address.fragment or address.username
    if url and (address.scheme != "https" or not address.hostname or has_more):
        raise InputError(
            "Give --portal-url as the proxy's address, such as https://my.example.org."
        )


@contextmanager
def running(
    application: WSGIApplication, host: str, port: int, url: str | None, proxy: str
) -> Iterator[int]:
    """Serve her pages with threads of their own, so that a flood leaves staff theirs.

    It gives the port that it took.
    """
    trusted: dict[str, Any] = {
        "trusted_proxy": proxy,
        "trusted_proxy_headers": {"x-forwarded-proto", "x-forwarded-for"},
    }
    try:
        server: Any = create_server(
            application,
            host=host,
            port=port,
            _dispatcher=Dispatcher(),
            ident="Gravida",
            max_request_body_size=uploads.LARGEST_BYTES,
            connection_limit=_MOST_CONNECTIONS,
            channel_timeout=_IDLE_SECONDS,
            asyncore_use_poll=True,
            **(trusted if url else {}),
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another --portal-port."
        ) from None
    threading.Thread(target=server.run, name="portal", daemon=True).start()
    try:
        yield server.effective_port
    finally:
        server.task_dispatcher.shutdown()


def applications(url: str | None) -> tuple[WSGIApplication, WSGIApplication]:
    """Return what the staff's port serves, and what hers does.

    Under her pages' public name even the staff's port has only those, in case the proxy is
    pointed at the wrong port.
    """
    name, staffs = urlsplit(url or "").hostname, list(settings.ALLOWED_HOSTS)
    if name:
        settings.ALLOWED_HOSTS = [*staffs, name]
        settings.SECURE_HSTS_SECONDS = 365 * 86_400
    application = get_wsgi_application()
    hers = _her_pages_only(application, url)

    def by_name(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        asked, _ = split_domain_port(environ.get("HTTP_HOST", ""))
        return (hers if asked == name and name not in staffs else application)(environ, start)

    return by_name, hers


def _her_pages_only(application: WSGIApplication, url: str | None) -> WSGIApplication:
    def guarded(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        path, origin = environ.get("PATH_INFO", ""), (url or "").rstrip("/")
        if path in ("/", PREFIX.rstrip("/")):
            return _bare(start, "302 Found", Location=origin + PREFIX)
        if not path.startswith(PREFIX):
            return _bare(start, "404 Not Found")
        if url and environ["wsgi.url_scheme"] != "https":
            return _bare(start, "301 Moved Permanently", Location=origin + quote(path))
        return application(environ, start)

    return guarded


def _bare(start: StartResponse, status: str, **headers: str) -> list[bytes]:
    start(status, [("Content-Length", "0"), *headers.items()])
    return []
