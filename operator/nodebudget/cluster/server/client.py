"""Requests to the API server as bytes, since the generated client's models cost twenty times the CPU."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from copy import copy
from pathlib import Path
from typing import Self

import aiohttp
import msgspec
from aiohttp import ClientHandlerType, ClientMiddlewareType, ClientRequest, ClientResponse

from nodebudget.cluster.server.credentials import Credentials
from nodebudget.cluster.server.errors import NETWORK_ERRORS, ClusterError, describe

NODES = "/api/v1/nodes"
PODS = "/api/v1/pods"
EVENTS = "/api/v1/events"
BUDGETS = "/apis/nodebudget.dev/v1alpha1/nodebudgets"

BOUND_PODS = "spec.nodeName!="  # of every phase: a phase selector would hide evictions
EVICTED_EVENTS = "reason=Evicted"

METADATA = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
METADATA_LIST = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"

CONNECT_SECONDS = 10
MAX_RETRY_AFTER = 300


class Status(msgspec.Struct):
    message: str = ""
    code: int = 500


class Client:
    """Use with `async with`. Every failure is a ClusterError.

    `compress` pays over a slow link, and costs both sides CPU inside the cluster.
    """

    def __init__(
        self, kubeconfig: str | Path | None = None, context: str | None = None, *, compress: bool = True
    ) -> None:
        self.credentials = Credentials(kubeconfig, context)
        self.server = self.credentials.server
        self._encoding = "gzip" if compress else "identity"

    async def __aenter__(self) -> Self:
        self.session = self.new_session()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.session.close()

    def new_session(
        self, *middlewares: ClientMiddlewareType, replies: type[ClientResponse] = ClientResponse
    ) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=self.credentials.tls),
            headers={"User-Agent": "nodebudget", "Accept-Encoding": self._encoding},
            proxy=self.credentials.proxy,
            cookie_jar=aiohttp.DummyCookieJar(),
            response_class=replies,
            middlewares=(*middlewares, self._authorize),
        )

    @asynccontextmanager
    async def through(self, middleware: ClientMiddlewareType) -> AsyncIterator[Self]:
        """The same client, with connections of its own whose requests pass the middleware."""
        other = copy(self)
        async with self.new_session(middleware) as other.session:
            yield other

    async def request(
        self,
        method: str,
        path: str,
        query: Mapping[str, str] | None = None,
        *,
        body: object = None,
        media: str = "application/json",
        accept: str = "application/json",
        seconds: float = 70,  # the API server gives up after 60
    ) -> bytes:
        data = None if body is None else msgspec.json.encode(body)
        headers = {"Accept": accept, "Content-Type": media}
        async with self.open(method, path, query, headers, data, seconds) as reply:
            return await reply.read()

    @asynccontextmanager
    async def open(
        self,
        method: str,
        path: str,
        query: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
        data: bytes | None = None,
        seconds: float | None = None,
    ) -> AsyncIterator[ClientResponse]:
        """A successful reply, to be read as it comes."""
        timeout = aiohttp.ClientTimeout(total=seconds, sock_connect=CONNECT_SECONDS)
        try:
            async with self.session.request(
                method, self.server + path, params=query, headers=headers, data=data, timeout=timeout
            ) as reply:
                if not reply.ok:
                    raise await refusal(reply)
                yield reply
        except NETWORK_ERRORS as error:
            raise self.unreachable(error) from None

    def unreachable(self, error: Exception) -> ClusterError:
        return ClusterError(f"cannot reach the API server at {self.server}: {describe(error)}")

    async def _authorize(self, request: ClientRequest, send: ClientHandlerType) -> ClientResponse:
        request.server_hostname = self.credentials.server_name
        for may_retry in (True, False):
            if header := await self.credentials.authorization():
                request.headers["Authorization"] = header
            reply = await send(request)
            if reply.status != 401 or not may_retry or not await self.credentials.replace(header):
                break
            reply.close()
        if 300 <= reply.status < 400:
            # Refused here, so that no user of the session can follow it and take the token along.
            reply.close()
            raise ClusterError(
                "the API server answered with a redirect, which is never followed", reply.status
            )
        return reply


async def refusal(reply: ClientResponse) -> ClusterError:
    """The API server's own words where it gave some, with the fix where there is a usual one."""
    status, path = reply.status, reply.url.path
    said = ""
    with suppress(msgspec.DecodeError, UnicodeError):
        said = msgspec.json.decode(await reply.content.read(1 << 16), type=Status).message[:400]
    if status == 401:
        message = "the API server refused the credentials: log in again, or check --kubeconfig and --context"
    elif status == 403 and '"system:anonymous"' in said:
        message = "the kubeconfig's context has no credentials: log in, or check --kubeconfig and --context"
    elif status == 403:
        message = f"{said or f'{path} is forbidden'}: grant that permission"
    elif status == 404 and BUDGETS in path:
        message = "the NodeBudget CRD is not installed: run kubectl apply -f crds/, or install the chart"
    else:
        message = f"the API server answered {status}" + (f": {said}" if said else "")
    return ClusterError(message, status, retry_after(reply))


def retry_after(reply: ClientResponse) -> int:
    wait = reply.headers.get("Retry-After", "")
    return min(int(wait[:9]), MAX_RETRY_AFTER) if wait.isdecimal() else 0
