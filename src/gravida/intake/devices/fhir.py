"""Read a file of FHIR R4 Observations as home readings."""

from collections.abc import Iterator, Sequence
from typing import Any

from gravida.clinical.remarks import RemarkKind
from gravida.errors import InputError
from gravida.intake.devices.formats import Aside, JsonFormat, Record
from gravida.intake.fhir import measurements, observations
from gravida.intake.fhir.contents import Holds
from gravida.intake.fhir.observations import Observation, Status
from gravida.intake.fhir.subjects import NOBODY, HospitalNumbers

# Years of a sensor, for several women.
_MOST_POINTS = 2_000_000
_MEASURED = (Holds.READINGS, Holds.RESULTS, Holds.UNKNOWN)
_ASIDES = {
    Holds.RESULTS: Aside.LABORATORY,
    Holds.UNKNOWN: Aside.UNKNOWN,
    Holds.CONTROL: Aside.CONTROL,
}


def _records(tree: Any) -> Iterator[Record]:
    bundle = observations.parse(tree, HospitalNumbers(), _MOST_POINTS)
    _refuse_without_numbers(
        [own for own in bundle.observations if own.holds in _MEASURED or own.ketones]
    )
    if bundle.has_more_pages:
        yield Record(0, aside=Aside.MORE_PAGES)
    for own in bundle.observations:
        record = Record(own.row, own.time, id=own.subject.number)
        for result in own.ketones:
            yield record._replace(
                value=result.written, aside=Aside.NOT_GLUCOSE, remark=RemarkKind.KETONES
            )
        if own.ketones and own.holds is Holds.NOT_GLUCOSE:
            continue
        if own.may_be_glucose and (own.is_replaced or own.status is Status.RETRACTS):
            yield record._replace(aside=Aside.WITHDRAWN)
        elif own.status is Status.PENDING:
            yield record._replace(aside=Aside.NOT_GLUCOSE)
        elif own.holds is not Holds.READINGS:
            yield record._replace(aside=_ASIDES.get(own.holds, Aside.NOT_GLUCOSE))
        else:
            yield from _readings(own, record._replace(kind=own.kind, tag=own.tag, meaning=own.tag))


def _readings(observation: Observation, record: Record) -> Iterator[Record]:
    if observation.fault:
        yield record._replace(aside=Aside.UNKNOWN)
    for time, value, unit, _ in observation.values:
        aside = Aside.ERROR if value == measurements.ERROR else ""
        yield record._replace(time=time, value=value, unit=unit, aside=aside)


def _refuse_without_numbers(measured: Sequence[Observation]) -> None:
    """Refuse a file with no hospital number, unless it is plainly one woman's.

    The file's own name would become the id of all that it holds.
    """
    subjects = {own.subject for own in measured if own.status is not Status.RETRACTS}
    if any(subject.number for subject in subjects):
        return
    if len(subjects - {NOBODY}) > 1:
        raise InputError("The FHIR bundle seems to hold several women, but gives them no ids.")
    for subject in subjects - {NOBODY}:
        if subject.fault and not subject.patient:
            raise InputError(f"The FHIR bundle names no woman. {subject.fault.message}")


JSON = JsonFormat("FHIR", observations.is_fhir, _records)
