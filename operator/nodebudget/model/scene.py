"""Everything about a node that its signals are judged on."""

from collections.abc import Mapping

from msgspec import Struct

from nodebudget.model.node import Node
from nodebudget.model.pod import Pod
from nodebudget.model.risk import Policy
from nodebudget.model.samples import Samples
from nodebudget.model.settings import Settings
from nodebudget.model.storage_limits import LimitReading
from nodebudget.model.usage import Usage


class Scene(Struct, frozen=True):
    node: Node
    settings: Settings
    pods: Mapping[str, Pod]  # those that are running, by stats UID
    usage: Usage
    samples: Samples
    limit_readings: Mapping[str, list[LimitReading]]  # by stats UID
    policy: Policy
    now: float
