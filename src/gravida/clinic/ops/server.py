"""The server. It listens on loopback, unless a proxy gives it HTTPS."""

import gc
import shutil
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from django.conf import settings
from waitress.server import create_server

from gravida.clinic.imports import staging
from gravida.clinic.messaging import gateways, sender
from gravida.clinic.models import Clinic, LogEntry
from gravida.clinic.ops import deferred, disk, portal_server
from gravida.clinic.ops.hosts import is_loopback
from gravida.clinic.ops.threads import Dispatcher
from gravida.clinic.worklist import cache
from gravida.errors import InputError

# Waitress puts a larger request or page in a temporary file, which a full disk would cut off.
_IN_MEMORY_BYTES = 21_000_000
# A page gives way to an import's thread at each row that it reads. At Python's usual 5 ms before
# it gets its turn back, a few hundred rows would take seconds.
_SWITCH_SECONDS = 0.0002


def serve(
    host: str,
    port: int,
    public_url: str | None,
    proxy: str,
    on_ready: Callable[[str], None],
    portal_port: int | None = None,
    portal_url: str | None = None,
) -> None:
    """Serve the clinic until interrupted. `on_ready` is given its address.

    By then `settings.PORTAL_URL` says where women reach their pages.
    """
    if not public_url and not is_loopback(host):
        raise InputError(
            "Beyond this computer, Gravida needs HTTPS from a proxy. Give its address with --url."
        )
    portal_server.check(portal_port, portal_url, needs_url=bool(public_url))
    for_staff, for_women = portal_server.applications(portal_url)
    host = "127.0.0.1" if host == "localhost" else host
    services = gateways.of(Clinic.objects.get())
    shutil.rmtree(staging.waiting_room(), ignore_errors=True)
    trusted: dict[str, Any] = {
        "trusted_proxy": proxy,
        "trusted_proxy_headers": {"x-forwarded-proto"},
    }
    try:
        server: Any = create_server(
            for_staff,
            host=host,
            port=port,
            _dispatcher=Dispatcher(),
            ident="Gravida",
            max_request_body_size=staging.LARGEST_BYTES,
            inbuf_overflow=_IN_MEMORY_BYTES,
            outbuf_overflow=_IN_MEMORY_BYTES,
            **(trusted if public_url else {}),
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another --port."
        ) from None
    # So that the first midwife does not wait for it.
    cache.current(Clinic.objects.get())
    # This thread's connection stays open: on a full disk, SQLite could not open the first again.
    disk.keep_reserve()
    # Else every full collection walks the libraries and the caseload, stalling every page.
    gc.freeze()
    sys.setswitchinterval(_SWITCH_SECONDS)
    address = hers = public_url or _address(host, server.effective_port)
    with deferred.running(), ExitStack() as others:
        if portal_port is not None:
            portal = portal_server.running(for_women, host, portal_port, portal_url, proxy)
            hers = _address(host, others.enter_context(portal))
        settings.PORTAL_URL = (portal_url or hers).rstrip("/")
        LogEntry.write_left_over()
        others.enter_context(sender.running(services))
        on_ready(address)
        server.run()


def _address(host: str, port: int) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"
