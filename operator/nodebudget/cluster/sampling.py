"""Takes frames from a live cluster, for the commands that look once or for a while and then exit."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache
from time import time
from urllib.parse import quote

import msgspec
from msgspec import Raw

from nodebudget.cluster.frame import Frame, KubeletReplies
from nodebudget.cluster.kubelets.reader import KubeletReader
from nodebudget.cluster.selection import Selection
from nodebudget.cluster.server.client import BOUND_PODS, EVENTS, EVICTED_EVENTS, NODES, PODS, Client
from nodebudget.cluster.server.errors import ClusterError
from nodebudget.cluster.server.pager import pages
from nodebudget.cluster.trimming import Trimmed, trim
from nodebudget.model.node import Node, read_node
from nodebudget.model.objects import NodeObject

FEW_NODES = 25  # up to here, asking node by node is cheaper than listing the cluster
CONCURRENT_KUBELETS = 48
ROUND_SECONDS = 90  # a later reply would leave the first ones too old for the frame
_NOT_REACHED = f"the kubelet was not reached within {ROUND_SECONDS} s: select fewer nodes"


class Sampler:
    """`sample` raises ClusterError when nodes or pods cannot be listed. A kubelet fails by itself."""

    def __init__(
        self,
        client: Client,
        reader: KubeletReader,
        selection: Selection,
        show: Callable[[str], None],
        warn: Callable[[str], None],
    ) -> None:
        self._client, self._reader, self._selection, self._show = client, reader, selection, show
        self._warn = cache(warn)  # each warning once

    async def sample(self) -> Frame:
        nodes = await self._nodes()
        names = {each.node for each in nodes}
        pods, events = await self._pods(names), await self._events(names)
        kubelets = await self._poll([each.json for each in nodes])
        return Frame(time(), [each.json for each in nodes], pods, events, kubelets)

    async def _nodes(self) -> list[Trimmed]:
        names, selector = self._selection.names, self._selection.selector
        if not names or selector or len(names) > FEW_NODES:
            listed = await self._list("Node", NODES, labels=selector)
            return [each for each in listed if not names or each.node in names]
        found = []
        for name in filter(None, names):
            try:
                body = await self._client.request("GET", f"{NODES}/{quote(name, safe='')}")
                found.append(trim("Node", Raw(body)))
            except ClusterError as error:
                if error.status not in (400, 404):
                    raise
        return [each for each in found if each.node in names]

    async def _pods(self, nodes: Collection[str]) -> list[Raw]:
        if len(nodes) > FEW_NODES:
            listed = await self._list("Pod", PODS, BOUND_PODS, cached=True)
        else:
            # Only the watch cache has an index by node: etcd would be read through for each.
            selectors = [f"spec.nodeName={name}" for name in nodes]
            listed = [pod for each in selectors for pod in await self._list("Pod", PODS, each, cached=True)]
        return [pod.json for pod in listed if pod.node in nodes]

    async def _events(self, nodes: Collection[str]) -> list[Raw]:
        try:
            listed = await self._list("Event", EVENTS, EVICTED_EVENTS)
        except ClusterError as error:
            self._warn(f"evictions that left only an Event are missing: {error}")
            return []
        return [event.json for event in listed if not event.node or event.node in nodes]

    async def _list(
        self, kind: str, path: str, fields: str = "", *, labels: str = "", cached: bool = False
    ) -> list[Trimmed]:
        listed: list[Trimmed] = []
        async for page in pages(self._client, path, fields=fields, labels=labels, cached=cached):
            listed += [trim(kind, raw) for raw in page.items]
            self._show(f"listing {kind.lower()}s: {len(listed):,}")
        return listed

    async def _poll(self, objects: list[Raw]) -> dict[str, KubeletReplies]:
        nodes = []
        for raw in objects:
            with suppress(ValueError):  # the ledger will say what is wrong with it
                nodes.append(read_node(msgspec.json.decode(raw, type=NodeObject)))
        # Kubelets that are not ready may use up their whole deadline, so they go last.
        waiting = iter(enumerate(sorted(nodes, key=lambda node: not node.ready)))
        replies = {node.name: KubeletReplies(summary_failure=_NOT_REACHED) for node in nodes}

        async def work() -> None:
            for number, node in waiting:
                self._show(f"reading kubelets: {number:,} of {len(nodes):,}")
                replies[node.name] = await self._ask(node)

        with suppress(TimeoutError):
            async with asyncio.timeout(ROUND_SECONDS):
                await asyncio.gather(*(work() for _ in range(CONCURRENT_KUBELETS)))
        return replies

    async def _ask(self, node: Node) -> KubeletReplies:
        replies = KubeletReplies()
        try:
            replies.summary = await self._reader.summary(node)
        except ClusterError as error:
            replies.summary_failure = str(error)
            if not error.status:  # it did not answer at all
                return replies
        try:
            replies.config = await self._reader.config(node)
        except ClusterError as error:
            replies.config_failure = str(error)
        return replies
