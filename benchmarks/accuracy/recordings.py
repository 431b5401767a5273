"""Recordings of real kubelets, replayed as the operator would have polled them, and held against what happened."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from pathlib import Path

from msgspec.structs import replace

from benchmarks.accuracy.straight_line import StraightLine
from nodebudget.cluster.files.recording import Recording
from nodebudget.cluster.replay import Replay
from nodebudget.model.assessment import Assessment
from nodebudget.model.qos import Qos
from nodebudget.model.risk import Risk

_QOS_ORDER = (Qos.BEST_EFFORT, Qos.BURSTABLE, Qos.GUARANTEED)
_CALM_POLL, _ALERT_POLL = 15, 10
_AHEAD = 60

HEADERS = (
    "Recording", "First victim right", "by QoS class", "Recorded once", "Warning", "Error 60 s ahead",
    "Straight line: warning", "error",
)  # fmt: skip


@dataclass
class Truth:
    time: float
    pod: str
    under_pressure: bool


def truths(recording: Path) -> list[Truth]:
    outcome = json.loads(
        recording.with_name(recording.name.replace(".jsonl.gz", ".outcome.json")).read_text()
    )
    return [
        Truth(datetime.fromisoformat(each["time"]).timestamp(), each["pod"], "was low on" in each["message"])
        for each in outcome["evicted"]
    ]


def play(recording: Path, first_poll: float | None = None) -> list[Assessment]:
    """With `first_poll`, summaries are taken at the operator's intervals from that second on; else at every frame."""
    replay = Replay()
    assessments: list[Assessment] = []
    due: float | None = None
    for frame in Recording([str(recording)]):
        now = frame.time or 0
        due = now + (first_poll or 0) if due is None else due
        polls = first_poll is None or now >= due
        assessments += replay.advance(frame if polls else replace(frame, kubelets={})).assessments.values()
        if polls:
            alert = any(each.risk >= Risk.MEDIUM or each.falling_fast for each in assessments[-1:])
            due += _ALERT_POLL if alert else _CALM_POLL
    return assessments


def before(assessments: list[Assessment], time: float) -> list[Assessment]:
    return [each for each in assessments if each.time < time]


def line_up(assessments: list[Assessment], truth: Truth, all_truths: list[Truth]) -> list[str]:
    """The order just before an eviction, without pods that the kubelet had taken since the last frame showed them."""
    taken = {each.pod for each in all_truths if truth.time - 10 < each.time < truth.time}
    return [c.pod.name for c in before(assessments, truth.time)[-1].order if c.pod.name not in taken]


def warning_seconds(assessments: list[Assessment], time: float) -> float:
    high = list(takewhile(lambda each: each.risk >= Risk.HIGH, reversed(before(assessments, time))))
    return time - high[-1].time if high else 0


def error_seconds(assessments: list[Assessment], time: float) -> float | None:
    expected = before(assessments, time - _AHEAD + 0.5)[-1].eviction_time
    return None if expected is None else expected - time


def rows(folder: Path) -> Iterator[tuple[str, ...]]:
    for path in sorted(folder.rglob("*.jsonl.gz")):
        name, evictions = str(path.relative_to(folder)).removesuffix(".jsonl.gz"), truths(path)
        runs = [play(path, first_poll) for first_poll in (0, 3, 6, 9, 12)]
        recorded = [
            sorted(e.name for a in run for e in a.new_evictions if e.cause != "oom-kill") for run in runs
        ]
        once = "yes" if all(names == sorted(each.pod for each in evictions) for names in recorded) else "NO"
        pressure = [each for each in evictions if each.under_pressure]
        if not pressure:
            loudest = max(each.risk for run in runs for each in run)
            yield (
                name,
                "-",
                "-",
                once if evictions else "-",
                f"at most {loudest}",
                "-",
                _line_alarm(play(path)),
                "-",
            )
            continue
        right = min(sum(line_up(run, each, evictions)[:1] == [each.pod] for each in pressure) for run in runs)
        by_qos = sum(_by_qos(runs[0], each, evictions) == each.pod for each in pressure)
        first = pressure[0].time
        warnings = [warning_seconds(run, first) for run in runs]
        yield (
            name,
            f"{right} of {len(pressure)}",
            f"{by_qos} of {len(pressure)}",
            once,
            f"{min(warnings):.0f}-{max(warnings):.0f} s",
            _worst([error_seconds(run, first) for run in runs]),
            *_line_forecast(play(path), first),
        )


def _by_qos(assessments: list[Assessment], truth: Truth, all_truths: list[Truth]) -> str:
    names = line_up(assessments, truth, all_truths)
    left = [each for each in before(assessments, truth.time)[-1].order if each.pod.name in names]
    return min(left, key=lambda each: (_QOS_ORDER.index(each.pod.qos), -(each.usage or 0))).pod.name


def _line_crossings(assessments: list[Assessment]) -> Iterator[tuple[float, float | None]]:
    lines: dict[str, StraightLine] = {}
    for each in assessments:
        crossings = [
            lines.setdefault(signal, StraightLine()).crossing(
                each.usage.observations[signal].time, state.headroom
            )
            for signal, state in each.signals.items()
            if each.usage and state.threshold
        ]
        yield each.time, min(filter(None, crossings), default=None)


def _line_alarm(assessments: list[Assessment]) -> str:
    return "alarms" if any(crossing for _, crossing in _line_crossings(assessments)) else "quiet"


def _line_forecast(assessments: list[Assessment], time: float) -> tuple[str, str]:
    trail = list(_line_crossings(before(assessments, time)))
    warning = time - max(at for at, crossing in trail if crossing is None)
    expected = [crossing for at, crossing in trail if at <= time - _AHEAD][-1]
    return f"{warning:.0f} s", _worst([None if expected is None else expected - time])


def _worst(errors: list[float | None]) -> str:
    known = [error for error in errors if error is not None]
    worst = f"{max(known, key=abs):+.0f} s" if known else "no forecast"
    return (
        worst
        if len(known) in (0, len(errors))
        else f"{worst}; none in {len(errors) - len(known)} of {len(errors)}"
    )
