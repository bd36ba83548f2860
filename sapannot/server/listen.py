"""Runs the app under Waitress."""

import ctypes
import logging
import socket
import sys
from typing import Any

import waitress

from sapannot.errors import DataError
from sapannot.server.app import LONGEST_BODY, create_app
from sapannot.server.load import MOST_CONNECTIONS
from sapannot.server.site import Site

_STALLED_SECONDS, _SWITCH_SECONDS = 120, 0.0005
# From glibc's malloc.h.
_M_ARENA_MAX = -8


def _prepare_for_threads() -> None:
    # A light request waits this long for a heavy one at each of its many system calls.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # glibc would give many of the threads a heap of their own, which doubles the memory.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, 2)
    # Waitress would warn of each request that waits for a thread.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)


def listening(site: Site, host: str, port: int) -> Any:
    """A server that has its sockets, and answers once it is `run`."""
    _prepare_for_threads()
    app = create_app(site)
    try:
        server = waitress.create_server(
            app,
            host=host,
            port=port,
            threads=MOST_CONNECTIONS,
            connection_limit=MOST_CONNECTIONS,
            ident="sapannot",
            max_request_body_size=LONGEST_BODY,
            max_request_header_size=LONGEST_BODY,
            outbuf_overflow=16 << 20,
            outbuf_high_watermark=1 << 20,
            # A client that is dropped or hangs up is no error of the server.
            log_socket_errors=False,
            # A proxy on this machine may say that the client spoke HTTPS.
            trusted_proxy="127.0.0.1",
            trusted_proxy_headers={"x-forwarded-proto"},
        )
    except (OSError, ValueError) as error:
        raise DataError(f"cannot listen on {host}, port {port}: {error}") from None
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        # Waitress never gives up on a client that stops reading in the middle of a reply.
        stalled = socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000 * _STALLED_SECONDS
        server.adj.socket_options = [*server.adj.socket_options, stalled]
    return server


def addresses(server: Any) -> list[str]:
    """A name such as localhost may stand for several."""
    several = getattr(server, "effective_listen", None)
    pairs = several or [(server.effective_host, server.effective_port)]
    return [f"http://{f'[{host}]' if ':' in host else host}:{port}/" for host, port in pairs]
