"""A cluster at one moment. Files and the live cluster both become frames, which feed one ledger."""

from msgspec import Raw, Struct

from nodebudget.model.configz import KubeletConfig
from nodebudget.model.objects import seconds
from nodebudget.model.summary import Summary

FORMAT_VERSION = 1


class KubeletReplies(Struct):
    """Each reply, or why it is missing."""

    summary: Summary | None = None
    config: KubeletConfig | None = None
    summary_failure: str = ""
    config_failure: str = ""


class Frame(Struct):
    """Objects stay JSON, so that the ledger decodes each by itself and one odd object harms one node."""

    time: float | None = None
    nodes: list[Raw] = []
    pods: list[Raw] = []
    events: list[Raw] = []
    kubelets: dict[str, KubeletReplies] = {}
    lists_pods: bool = True  # false when the pods are unknown, rather than none


def summary_time(summary: Summary) -> float | None:
    node = summary.node
    return max(filter(None, (seconds(each.time) for each in (node.memory, node.fs) if each)), default=None)
