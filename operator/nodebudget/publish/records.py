"""Log records that hold the whole case for a rise in risk or an eviction, since its node may soon be gone."""

import logging
from typing import Any

import msgspec

from nodebudget.api.convert import to_nodebudget
from nodebudget.api.record import to_recent_eviction
from nodebudget.model.assessment import Assessment

_EVIDENCE = ("risk", "basis", "signal", "expectedEvictionTime", "topGrower", "signals", "evictionOrder")

log = logging.getLogger(__name__)


def log_rise(assessment: Assessment) -> None:
    status = _status(assessment)
    fields = {"record": "risk", **_case(assessment, status), "atRiskPods": status["atRiskPods"]}
    log.warning("%s: %s", assessment.node.name, status["message"], extra={"fields": fields})


def log_evictions(assessment: Assessment) -> None:
    case = _case(assessment, _status(assessment)) if assessment.new_evictions else {}
    for eviction in assessment.new_evictions:
        fields = {"record": "eviction", "eviction": msgspec.to_builtins(to_recent_eviction(eviction)), **case}
        pod = f"{eviction.namespace}/{eviction.name}"
        log.warning("%s: lost %s (%s)", assessment.node.name, pod, eviction.cause, extra={"fields": fields})


def _status(assessment: Assessment) -> Any:
    return msgspec.to_builtins(to_nodebudget(assessment).status)


def _case(assessment: Assessment, status: dict[str, object]) -> dict[str, object]:
    node = assessment.node
    about = {"node": node.name, "nodeUID": node.uid, "providerID": node.provider_id, "pool": node.pool}
    return about | {key: status[key] for key in _EVIDENCE if key in status}
