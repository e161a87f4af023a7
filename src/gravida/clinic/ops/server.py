"""The server. It listens on loopback, unless a proxy gives it HTTPS."""

import gc
import ipaddress
import shutil
from collections.abc import Callable
from typing import Any

from django.core.wsgi import get_wsgi_application
from django.db import connection
from waitress.server import create_server

from gravida.clinic.imports import staging
from gravida.clinic.models import Clinic
from gravida.clinic.worklist import cache
from gravida.errors import InputError


def serve(
    host: str, port: int, public_url: str | None, proxy: str, on_ready: Callable[[str], None]
) -> None:
    if not public_url and not _is_loopback(host):
        raise InputError(
            "Beyond this computer, Gravida needs HTTPS from a proxy. Give its address with --url."
        )
    shutil.rmtree(staging.waiting_room(), ignore_errors=True)
    trusted: dict[str, Any] = {
        "trusted_proxy": proxy,
        "trusted_proxy_headers": {"x-forwarded-proto"},
    }
    try:
        server: Any = create_server(
            get_wsgi_application(),
            host="127.0.0.1" if host == "localhost" else host,
            port=port,
            threads=12,
            ident="Gravida",
            max_request_body_size=staging.LARGEST_BYTES,
            **(trusted if public_url else {}),
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another --port."
        ) from None
    # So that the first midwife does not wait for it.
    cache.current(Clinic.objects.get())
    connection.close()
    # Else every full collection walks the libraries and the caseload, stalling every page.
    gc.freeze()
    on_ready(
        public_url or f"http://{f'[{host}]' if ':' in host else host}:{server.effective_port}/"
    )
    server.run()


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
