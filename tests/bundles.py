"""Small FHIR resources for tests."""

MR = {"coding": [{"system": "http://terminology.hl7.org/CodeSystem/v2-0203", "code": "MR"}]}
NHS = {"system": "https://fhir.nhs.uk/Id/nhs-number", "value": "9434765919"}
LABORATORY = [{"coding": [{"code": "laboratory"}]}]
METER, VENOUS, FASTING, ONE_HOUR, TWO_HOUR, HBA1C = (
    *("14743-9", "14749-6", "14771-0", "51597-3", "14995-5", "59261-8"),
)


def coded(code, **more):
    return {"coding": [{"system": "http://loinc.org", "code": code}], **more}


def observation(value=2.6, code=METER, who="Patient/007", time="2025-03-11T07:00:00Z", **more):
    """A part that is given as None is left out."""
    unit = "mmol/mol" if code == HBA1C else "mmol/L"
    parts = {
        "resourceType": "Observation",
        "status": "final",
        "code": coded(code) if isinstance(code, str) else code,
        "subject": {"reference": who} if isinstance(who, str) else who,
        "effectiveDateTime": time,
        "valueQuantity": None if value is None else {"value": value, "code": unit},
        **more,
    }
    return {key: part for key, part in parts.items() if part is not None}


def retraction(id, **more):
    return {"resourceType": "Observation", "id": id, "status": "entered-in-error", **more}


def mr(number):
    return {"type": MR, "system": "urn:oid:1.2.3", "value": number}


def patient(id, *identifiers):
    return {"resourceType": "Patient", "id": id, "identifier": list(identifiers)}


def bundle(*resources):
    """A resource may be paired with its `fullUrl`."""
    entries = [
        {"fullUrl": own[0], "resource": own[1]} if isinstance(own, tuple) else {"resource": own}
        for own in resources
    ]
    return {"resourceType": "Bundle", "type": "collection", "entry": entries}


def trace(data, time="2025-03-11T02:00:00Z", **more):
    sampled = {"origin": {"value": 0, "code": "mmol/L"}, "period": 300_000, "dimensions": 1}
    return observation(
        None, "105272-9", time=time, valueSampledData=sampled | {"data": data} | more
    )


def send(ward, *resources, program=None):
    """Post a bundle as a program does, and return the receipt, whose counts must add up."""
    ward.sign_in_a_program()
    answer = (program or ward.program).post("/api/fhir", bundle(*resources), "application/json")
    assert answer.status_code == 200, answer.text
    counts = dict(answer.json()["observations"])
    assert counts.pop("total") == sum(counts.values())
    return answer.json()
