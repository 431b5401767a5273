"""Log records that hold the whole case for a rise in risk or an eviction, since its node may soon be gone."""

import logging

import msgspec

from nodebudget.api.convert import to_nodebudget
from nodebudget.api.record import to_recent_eviction
from nodebudget.model.assessment import Assessment

_EVIDENCE = ("risk", "basis", "signal", "expectedEvictionTime", "topGrower", "signals", "evictionOrder")

log = logging.getLogger(__name__)


def log_news(assessment: Assessment) -> None:
    node, status = assessment.node, msgspec.to_builtins(to_nodebudget(assessment).status)
    about = {"node": node.name, "nodeUID": node.uid, "providerID": node.provider_id, "pool": node.pool}
    evidence = {key: status[key] for key in _EVIDENCE if key in status}
    if assessment.rose:
        fields = {"record": "risk", **about, **evidence, "atRiskPods": status["atRiskPods"]}
        log.warning("%s: %s", node.name, status["message"], extra={"fields": fields})
    for eviction in assessment.new_evictions:
        details = msgspec.to_builtins(to_recent_eviction(eviction))
        fields = {"record": "eviction", **about, "eviction": details, **evidence}
        pod = f"{eviction.namespace}/{eviction.name}"
        log.warning("%s: lost %s (%s)", node.name, pod, eviction.cause, extra={"fields": fields})
