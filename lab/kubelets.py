"""Simulated kubelets: `/stats/summary` and `/configz` over TLS, many nodes on one background thread."""

import asyncio
import socket
import ssl
import threading
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self, TypeVar

import msgspec
import trustme
from aiohttp import web

from lab import objects
from lab.client import Json
from lab.isolate import LOCAL, isolated

T = TypeVar("T")
Hook = Callable[[web.BaseRequest], Awaitable[web.StreamResponse | None]]
IDLE_SECONDS = 90  # As long as a real kubelet keeps an idle connection.


class Seen(NamedTuple):
    path: str
    token: str | None


@dataclass
class Kubelet:
    """Change `summary`, `configz` or `hook` at any time. A hook answers first, unless it returns None."""

    address: str
    port: int
    summary: Callable[[], Json | bytes]
    configz: Json = field(default_factory=lambda: objects.CONFIGZ)
    hook: Hook | None = None
    seen: deque[Seen] = field(default_factory=lambda: deque(maxlen=1000))

    def advertised_by(self, node: Json) -> Json:
        """The Node, with this kubelet's address and port in place of its own."""
        endpoint = {
            "addresses": [{"type": "InternalIP", "address": self.address}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": self.port}},
        }
        return node | {"status": node["status"] | endpoint}

    async def answer(self, request: web.BaseRequest) -> web.StreamResponse:
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        self.seen.append(Seen(request.path_qs, token or None))
        if self.hook and (reply := await self.hook(request)) is not None:
            return reply
        if request.path not in ("/stats/summary", "/configz"):
            return web.Response(status=404)
        content = self.configz if request.path == "/configz" else self.summary()
        body = content if isinstance(content, bytes) else msgspec.json.encode(content)
        return web.Response(body=body, content_type="application/json")


class Kubelets:
    """Addresses are in 198.18.0.0/15 in the lab's namespace, where `proxy` works, and else loopback."""

    def __init__(self, ca: trustme.CA) -> None:
        self._ca = ca
        self._count = 0
        self._servers: dict[int, tuple[asyncio.Server, web.Server]] = {}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        for key in list(self._servers):
            self._run(self._close(key))
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def add(self, name: str, ca: trustme.CA | None = None) -> Kubelet:
        """Starts the kubelet of an empty `objects.node`. Another `ca` makes it look self-signed."""
        self._count += 1
        address = str(LOCAL.ip + self._count) if isolated() else "127.0.0.1"
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        (ca or self._ca).issue_cert(address, name).configure_cert(tls)
        listener = socket.create_server((address, 0))
        kubelet = Kubelet(address, listener.getsockname()[1], lambda: objects.summary(name))
        self._run(self._serve(kubelet, listener, tls))
        return kubelet

    def remove(self, kubelet: Kubelet) -> None:
        """Drops its connections and refuses new ones."""
        self._run(self._close(id(kubelet)))

    async def _serve(self, kubelet: Kubelet, listener: socket.socket, tls: ssl.SSLContext) -> None:
        http = web.Server(
            kubelet.answer, access_log=None, keepalive_timeout=IDLE_SECONDS, handler_cancellation=True
        )
        self._servers[id(kubelet)] = (await self._loop.create_server(http, sock=listener, ssl=tls), http)

    async def _close(self, key: int) -> None:
        server, http = self._servers.pop(key)
        server.close()
        for connection in http.connections:
            if connection.transport:
                connection.transport.abort()
        await http.shutdown(0.1)

    def _run(self, step: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(step, self._loop).result()
