"""The result of assessing one node, and the history that the next assessment builds on."""

from collections.abc import Hashable
from typing import Literal

from msgspec import Struct

from nodebudget.model.budget import Budget
from nodebudget.model.cascade import Victim
from nodebudget.model.conditions import Condition
from nodebudget.model.eviction_record import Record, Warned
from nodebudget.model.evictions import Eviction
from nodebudget.model.findings.finding import Finding
from nodebudget.model.forecast import Grower
from nodebudget.model.level import Level
from nodebudget.model.limit_risk import LimitRisk
from nodebudget.model.node import Node
from nodebudget.model.pod import Pod
from nodebudget.model.ranking import Candidate
from nodebudget.model.risk import Risk
from nodebudget.model.samples import Samples
from nodebudget.model.settings import Settings
from nodebudget.model.signal_risk import Note, SignalRisk
from nodebudget.model.signals import Signal
from nodebudget.model.usage import Usage


class History(Struct, frozen=True, kw_only=True, gc=False):
    samples: Samples = Samples()
    signals: dict[Signal, SignalRisk] = {}
    levels: tuple[Level, ...] = ()
    warned: dict[str, Warned] = {}  # by pod UID
    record: Record = Record()
    conditions: tuple[Condition, ...] = ()


class Assessment(Struct, frozen=True, kw_only=True, gc=False):
    node: Node
    time: float
    level: Level
    rose: bool  # to Medium or worse, in this assessment
    falling_fast: bool  # too early to be a trend, but worth sampling more often
    gap: str  # why the node cannot be called Low
    usage: Usage | None
    usage_problem: str
    config_problem: str
    faults: tuple[str, ...]
    settings: Settings
    budgets: dict[str, Budget]
    signals: dict[Signal, SignalRisk]
    order: tuple[Candidate, ...]
    victims: tuple[Victim, ...]
    limit_risks: tuple[LimitRisk, ...]
    warned: dict[str, Warned]
    findings: tuple[Finding, ...]
    evictions: tuple[Eviction, ...]  # all that are still in evidence
    new_evictions: tuple[Eviction, ...]
    record: Record
    conditions: tuple[Condition, ...]

    @property
    def risk(self) -> Risk:
        return self.level.risk

    @property
    def basis(self) -> Literal["Kubelet", "Requests"]:
        return "Kubelet" if self.usage else "Requests"

    @property
    def leading(self) -> SignalRisk | None:
        """The state of the signal that the level is about."""
        return self.signals.get(self.level.signal) if self.level.signal else None

    @property
    def eviction_time(self) -> float | None:
        return self.leading.eviction_time if self.leading else None

    @property
    def top_grower(self) -> Grower | None:
        top = self.leading.growers[0] if self.leading and self.leading.growers else None
        return None if top is None or top.owner_unknown else top

    @property
    def next_victim(self) -> Pod | None:
        """Named only when usage shows it, and when the kubelet is what will act."""
        if self.victims and self.leading and self.leading.note is not Note.EXHAUSTION:
            return self.victims[0].candidate.pod
        return self.limit_risks[0].pod if self.limit_risks else None

    @property
    def essence(self) -> Hashable:
        """What is worth a write when it changes. Usage alone is not."""
        return (
            (self.node.uid, frozenset(self.node.labels.items()), self.node.ready),
            (self.risk, self.basis, self.gap, self.eviction_time is None),
            (self.settings.source, self.config_problem),
            (self.level.signal, self.victims[0].candidate.pod.uid) if self.victims else None,
            frozenset(risk.pod.uid for risk in self.limit_risks),
            tuple(self.budgets.values()),
            self.record.recent,
            sum(self.record.totals.values()),
        )
