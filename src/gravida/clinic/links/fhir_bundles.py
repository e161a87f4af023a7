"""The body of `POST /api/fhir`, as one submission in which every Observation is accounted for."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from gravida.clinic.ledger import amendments, writing
from gravida.clinic.ledger.effects import Effect
from gravida.clinic.ledger.writing import LONGEST_NUMBER, Proposal, Report
from gravida.clinic.links import lab_results, receipts, sent_values
from gravida.clinic.links.sent_values import Clock, SentValue
from gravida.clinic.models import Channel, Token
from gravida.clinical.observed import Observed, could_mean
from gravida.clinical.problems import Fault, Problem
from gravida.errors import InputError
from gravida.intake.fhir import measurements, observations
from gravida.intake.fhir.contents import Holds
from gravida.intake.fhir.observations import Bundle, Observation, Status
from gravida.intake.fhir.subjects import HospitalNumbers, Subject
from gravida.intake.tables.columns import cell_fault
from gravida.monitoring.wording import counted
from gravida.records import facts

MOST_POINTS = 100_000
# For one woman. Far more than a lifetime's tests, which are all compared whenever she is folded.
MOST_RESULTS = 200


def submit(body: Any, token: Token, clock: Clock) -> tuple[writing.Receipt, Counter[str]]:
    """Store a bundle. Also return how many Observations there are of each outcome."""
    if not observations.is_fhir(body):
        raise InputError("Send a FHIR Bundle, Observation or DiagnosticReport.")
    clinic = clock.clinic
    scheme = HospitalNumbers(clinic.hospital_number_type, clinic.hospital_number_system)
    bundle = observations.parse(body, scheme, MOST_POINTS)
    _keep_owners(bundle, token.name)
    request = _Request(bundle, token.name, clock)
    with writing.locked():
        sent = amendments.ever_sent(token.name, {own.id for own in request.observed.values()})
        amended = request.amendments(sent)
        amendments.link(amended)
        receipt = writing.submit(request.proposal(amended), token)
        known = {version for versions in sent.values() for version in versions}
        amendments.remember(own for own in request.versions() if own not in known)
    return receipt, request.counts()


def _keep_owners(bundle: Bundle, sender: str) -> None:
    """Give an amendment that has no identifier to the woman whom its reference meant before.

    A server that sent `Patient/23` with her hospital number may send a correction without it.
    """
    unidentified = [
        own
        for own in (*bundle.observations, *bundle.retracted_elsewhere)
        if own.status in (Status.CORRECTS, Status.RETRACTS)
        and own.subject.reference
        and not own.subject.is_identifier
    ]
    sent = amendments.ever_sent(sender, {own.observed.id for own in unidentified})
    for own in unidentified:
        said = own.observed
        numbers = {one.number for one in sent.get(said.id, ()) if one.reference == said.reference}
        if len(numbers) == 1 and said.number not in numbers:
            own.give_to(numbers.pop())


class _Request:
    """A bundle's readings, facts and problems. `outcomes` says, by row, what became of each."""

    def __init__(self, bundle: Bundle, sender: str, clock: Clock) -> None:
        self.bundle, self.sender, self.clock = bundle, sender, clock
        self.outcomes: dict[int, str] = {}
        self.observed: dict[Observation, Observed] = {}
        self.problems: list[Problem] = []
        self.values: list[SentValue] = []
        self.samples: list[tuple[Observation, facts.VisitRecorded]] = []
        self.samples_of: Counter[str] = Counter()
        self.amending: list[Observation] = []
        for observation in bundle.observations:
            self.outcomes[observation.row] = self._take(observation)
        for retraction in bundle.retracted_elsewhere:
            self._retraction(retraction)
        self.readings, unread = sent_values.read(self.values, clock)
        self.problems += unread
        unusable, given = (Counter(own.row for own in rows) for rows in (unread, self.values))
        for row, outcome in self.outcomes.items():
            if outcome == "readings" and unusable[row] == given[row]:
                self.outcomes[row] = "problems"
        if bundle.has_more_pages:
            self.problems.append(clock.problem(0, Fault("bundle_has_more_pages"), ""))
        for row, subject in bundle.unsent:
            unsent = clock.problem(row, Fault("results_not_sent"), _number(subject))
            self.problems.append(replace(unsent, may_hide_risk=False))

    def _take(self, own: Observation) -> str:
        """Take what an Observation says, and return its outcome."""
        if not own.may_be_glucose:
            return "meal_contexts" if own.holds is Holds.MEAL else "not_glucose"
        if own.is_replaced:
            return "replaced"
        if own.status is Status.RETRACTS:
            return self._retraction(own)
        if own.status is Status.PENDING:
            return "pending"
        if own.holds is Holds.UNCODED:
            return "not_glucose"
        if fault := own.subject.fault or sent_values.number_fault(own.subject.number):
            return self._problem(own, fault)
        observed = self.observed[own] = replace(own.observed, sender=self.sender)
        self.amending += [own] if own.amends else []
        if own.holds is Holds.UNKNOWN:
            return self._problem(own, Fault("unknown_record_type"))
        return (self._results if own.holds is Holds.RESULTS else self._readings)(own, observed)

    def _readings(self, own: Observation, observed: Observed) -> str:
        if own.fault:
            self._problem(own, own.fault)
        name = observed.name if own.id else ""
        for time, value, unit, _ in own.values:
            if value == measurements.ERROR:
                self._problem(own, Fault("device_error_code"), may_hide_risk=False)
            else:
                number, tag, kind = own.subject.number, own.tag, own.kind
                self.values.append(
                    SentValue(own.row, number, time, value, unit, tag, kind, "", name)
                )
        return "readings"

    def _results(self, own: Observation, observed: Observed) -> str:
        if self.samples_of[observed.number] + len(own.values) > MOST_RESULTS:
            return self._problem(own, Fault("too_many_results"))
        outcome = "problems"
        for result in own.values:
            for said in lab_results.read(result, observed, self.clock):
                if isinstance(said, lab_results.Concern):
                    self._problem(own, *said)
                else:
                    self.samples.append((own, said))
                    self.samples_of[observed.number] += 1
                    outcome = "results" if said.values else outcome
        return outcome

    def _retraction(self, own: Observation) -> str:
        if not own.id:
            return self._problem(own, Fault("retraction_without_id"), may_hide_risk=False)
        self.observed[own] = replace(own.observed, sender=self.sender)
        self.amending.append(own)
        return "retractions" if own.replaces else "nothing_to_retract"

    def _problem(self, own: Observation, fault: Fault, may_hide_risk: bool = True) -> str:
        problem = self.clock.problem(own.row, fault, _number(own.subject), own.time)
        self.problems.append(replace(problem, may_hide_risk=may_hide_risk))
        return "problems"

    def versions(self) -> Iterable[Observed]:
        """Return the versions that a later amendment could mean."""
        return dict.fromkeys(
            observed
            for own, observed in self.observed.items()
            if own.id and own.status is not Status.RETRACTS
        )

    def amendments(self, sent: Mapping[str, list[Observed]]) -> list[tuple[str, facts.Amended]]:
        """Return a fact for each correction and retraction, given all that was ever sent."""
        # One whose own values cannot be used must not take a low away.
        self.amending = [
            own
            for own in self.amending
            if own.status is Status.RETRACTS or self._puts_something(own)
        ]
        possible = [
            self._possible(own, sent.get(self.observed[own].id, ())) for own in self.amending
        ]
        earlier = amendments.with_readings({one for versions in possible for one in versions})
        return [
            (
                _number(own.subject) or f"Observation/{own.id}"[:LONGEST_NUMBER],
                facts.Amended(
                    self.observed[own],
                    own.status is Status.RETRACTS,
                    tuple(earlier[one] for one in versions),
                ),
            )
            for own, versions in zip(self.amending, possible, strict=True)
        ]

    def _puts_something(self, correction: Observation) -> bool:
        return correction.holds is Holds.RESULTS or self.outcomes[correction.row] == "readings"

    def _possible(self, own: Observation, versions: Iterable[Observed]) -> list[Observed]:
        """Return the versions that an amendment could mean. Its own bundle may have shown which."""
        if own.is_in_doubt:
            return []
        shown = {(one.observed.number, one.observed.time) for one in (own, *own.replaces)}
        return [
            one
            for one in versions
            if could_mean(own.observed, one, own.status is Status.RETRACTS)
            and (not own.replaces or (one.number, one.time) in shown)
        ]

    def proposal(self, amended: Sequence[tuple[str, facts.Amended]]) -> Proposal:
        """Return its submission. Amendments come first, to make room for what replaces."""
        # A trace may have thousands of points with one fault.
        firsts = {(own.row, own.fault.code): own for own in reversed(self.problems)}
        self.problems = sorted(firsts.values(), key=lambda own: (own.row, own.fault.code))
        said: list[tuple[str, facts.Fact]] = [
            *amended,
            *((own.subject.number, sample) for own, sample in self.samples),
            *self._unread_rows(),
        ]
        return Proposal(Channel.PROGRAM, sent_values.NAME, said, self.readings, report=self._report)

    def _unread_rows(self) -> Iterable[tuple[str, facts.RowUnread]]:
        by_row = {own.row: own for own in self.observed}
        for problem in (own for own in self.problems if own.may_hide_risk):
            if problem.id:
                own = by_row[problem.row]
                is_result, observed = own.holds is Holds.RESULTS, self.observed[own]
                place, fault, time = problem.place, problem.fault, problem.time
                row = facts.RowUnread(place, fault, time, not is_result, observed, is_result)
                yield problem.id, row

    def _report(self, effect: Effect) -> Report:
        """Add what only the ledger knows: what each amendment meant, and which tests misfit."""
        meant = amendments.outcomes(effect.entries)
        amended = (entry for entry in effect.entries if isinstance(entry.fact, facts.Amended))
        for own, entry in zip(self.amending, amended, strict=True):
            outcome = "retractions" if meant[entry.id] else None
            if own.is_in_doubt or meant[entry.id] is None:
                fault = cell_fault("amendment_in_doubt", own.id)
                outcome = self._problem(own, fault, may_hide_risk=False)
            if outcome and own.status is Status.RETRACTS and own.row in self.outcomes:
                self.outcomes[own.row] = outcome
        tests = (entry for entry in effect.entries if isinstance(entry.fact, facts.VisitRecorded))
        for (own, _), entry in zip(self.samples, tests, strict=True):
            if misfit := effect.after.misfits.get(entry.id):
                self._problem(own, Fault(f"visit_{misfit}"), may_hide_risk=False)
        report = receipts.report(sorted(self.problems, key=lambda own: own.row), effect)
        results = f"{counted(len(self.samples), 'laboratory result')}, " * bool(self.samples)
        return replace(report, summary=results + report.summary)

    def counts(self) -> Counter[str]:
        return Counter(self.outcomes.values()) + Counter(total=len(self.outcomes))


def _number(subject: Subject) -> str:
    """Return her hospital number, or nothing if there is none that can be used."""
    return "" if sent_values.number_fault(subject.number) else subject.number
