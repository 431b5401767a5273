"""Mistakes in the set-up end the process at once, with the fix. An API server that is away is waited for."""

from nodebudget.cluster.server.client import BUDGETS, EVENTS, METADATA_LIST, NODES, PODS, Client
from nodebudget.cluster.server.errors import ClusterError
from nodebudget.cluster.server.setback import Setback


async def check_access(client: Client, setback: Setback) -> None:
    waited = False
    while True:
        await setback.wait()
        try:
            for path in (BUDGETS, NODES, PODS, EVENTS):
                await client.request("GET", path, {"limit": "1"}, accept=METADATA_LIST)
        except ClusterError as error:
            # An API server that is just coming up refuses what it will allow a moment later.
            if not error.transient and not waited:
                raise
            waited = True
            setback.failed(error)
        else:
            setback.succeeded()
            return
