"""How far a pod can grow. Growth is never projected past that."""

from math import inf

from nodebudget.model.pod import Pod
from nodebudget.model.scene import Scene

_WARM_UP_SECONDS = 600


def ceiling(scene: Scene, pod: Pod, resource: str, used: float) -> float:
    request = pod.demand.requests.get(resource, 0)
    if used <= request and scene.now - pod.started < _WARM_UP_SECONDS:
        return request
    if resource == "memory":
        return pod.demand.memory_ceiling or scene.usage.likely_ceilings.get(pod.stats_uid, inf)
    config = scene.settings.config
    return config.pod_pids_limit if resource == "pids" and config and config.pod_pids_limit > 0 else inf


def room_before_own_eviction(scene: Scene, pod: Pod, used: float) -> float:
    """What a pod can still write before a limit on the bulk of its files has it evicted."""
    readings = scene.limit_readings.get(pod.stats_uid, ())
    return min((each.limit.size - each.used for each in readings if each.used > used / 2), default=inf)
