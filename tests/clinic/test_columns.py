"""Saying what a file's columns hold: on the upload page, in `clinic import`, and next time."""

import re
from datetime import date, datetime
from html import unescape
from pathlib import Path
from urllib.parse import urlencode

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from gravida import InputError
from gravida.api import clinic_record
from gravida.clinic.models import Woman

CASES = Path(__file__).parents[1] / "samples" / "cases"


@pytest.fixture
def ward(ward):
    ward.now = datetime(2027, 1, 2, 9)
    return ward


@pytest.fixture(params=["page", "command"])
def add(request, ward, save):
    def through_the_command(text, holds):
        path = save(text, "a.csv")
        if holds == "readings":
            return clinic_record.import_files([path])
        if holds == "caseload":
            return clinic_record.import_files([], path)
        return clinic_record.import_visits(holds, [path])

    return ward.upload if request.param == "page" else through_the_command


def case(name):
    return (CASES / f"{name}.csv").read_text(encoding="utf-8")


def held(*fields):
    return list(Woman.objects.order_by("key").values_list("hospital_number", *fields))


class Preview:
    """An upload that waits for its answers."""

    def __init__(self, ward, text, holds):
        ward.uploader = self.client = ward.uploader or ward.staff("uploader")
        sent = {"file": SimpleUploadedFile("a.csv", text.encode()), "holds": holds}
        self.address = self.client.post("/uploads/", sent).url

    @property
    def text(self):
        return unescape(self.client.get(self.address).text)

    @property
    def warning(self):
        return "".join(re.findall(r'role="alert">([^<]*)', self.text))

    def answer(self, **answers):
        hidden = re.findall(
            r'type="hidden" name="(read_as|sure_of|unit)" value="([^"]*)"', self.text
        )
        holds = re.search(r"holds=([\w-]+)", self.address)[1]
        pairs = [*hidden, *({"holds": holds} | answers).items()]
        self.address = self.address.partition("?")[0] + "?" + urlencode(pairs)
        return self

    def add(self):
        assert self.warning == ""
        self.client.post(self.address, {"add_unknown": "on"})


def test_a_caseload_as_it_was_typed(ward, add):
    add(case("caseload_as_typed"), "caseload")
    assert held("name", "date_of_birth", "phone", "pregnancies__treatment") == [
        ("H1001", "Ann Alder", date(1992, 3, 14), "07700 900100", "diet"),
        ("H1002", "Bea Birch", date(1989, 7, 22), "07700 900101", "metformin"),
        ("H1003", "Chloé Cedar", date(1995, 11, 30), "07700 900102", "insulin"),
    ]


def test_a_caseload_whose_patient_is_a_name(ward, add):
    add(case("caseload_patient_is_a_name"), "caseload")
    assert held("name", "phone", "pregnancies__treatment") == [
        ("H1001", "Ann Alder", "07700 900100", "diet"),
        ("H1002", "Bea Birch", "07700 900101", "insulin"),
    ]


def test_from_booking_to_birth(ward, add):
    add(case("bookings"), "booking")
    assert held("name", "address", "gp", "interpreter") == [
        ("H2001", "Eva Elm", "1 High St, Anytown", "Dr Ash", ""),
        ("H2002", "Fay Fir", "2 High St, Anytown", "Dr Ash", "Polish"),
        ("H2003", "Gia Gum", "3 High St, Anytown", "Dr Oak", ""),
    ]
    client = ward.staff()
    offered = client.get("/lists/offers/").text
    assert [name in offered for name in ("Eva Elm", "Fay Fir", "Gia Gum")] == [True, False, True]
    add(case("tolerance_tests"), "tolerance-test")
    assert [ward.record(id).visits.last().result for id in ("H2001", "H2003")] == ["gdm", "normal"]
    add(case("births"), "birth")
    assert [ward.record(id).ending for id in ("H2001", "H2003")] == ["loss", "birth"]


def test_a_row_for_each_sample(ward, add):
    ward.now = datetime(2025, 3, 20, 9)
    add("id,booking date,due date\nW1,2024-11-01,2025-06-01\nW2,2024-11-01,2025-06-01", "booking")
    add(case("ogtt_long") + "W2,2025-03-14,Random glucose,14.2,mmol/L\n", "tolerance-test")
    assert [visit.result for visit in ward.record("W1").visits.all()] == ["", "gdm"]
    assert ward.record("W2").visits.all()[1].result == "normal"
    assert "unread_rows" in ward.reasons("W2")


@pytest.mark.parametrize(
    ("columns", "cells", "ending"),
    [
        ("Baby status", "Stillborn (antepartum)", "loss"),
        ("Outcome", "Live birth - early NND", "loss"),
        ("Live birth?", "N", "loss"),
        ("Born alive", "Y", "birth"),
        ("Stillbirth", "N", "birth"),
        ("Outcome,Neonatal death", "Live birth,Y", "loss"),
        ("Outcome baby 1,Outcome baby 2", "Livebirth,IUFD", "loss"),
        ("Outcome,Previous stillbirth,Blood loss", "Live,Y,400", "birth"),
    ],
)
def test_how_it_ended(ward, columns, cells, ending):
    ward.register("H1")
    ward.upload(f"MRN,Baby DOB,{columns}\nH1,20/12/2026,{cells}\n", "birth")
    assert ward.record("H1").ending == ending


@pytest.mark.parametrize(
    ("holds", "text", "doubt", "role"),
    [
        ("birth", "MRN,Date,Xq\nH1,20/12/2026,Stillbirth", "how a pregnancy ended", "loss"),
        ("birth", "MRN,Date,Xq\nH1,20/12/2026,SB", "how a pregnancy ended", "loss"),
        ("birth", "MRN,Date,Baby status\nH1,20/12/2026,2", "how a pregnancy ended", "ignore"),
        ("birth", "MRN,Date,Outcome\nH1,20/12/2026,0", "either a loss or a live", "live_birth"),
        ("caseload", "MRN,ended_on,Xq\nH1,20/12/2026,miscarried", "how a pregnancy ended", "loss"),
        ("caseload", "MRN,EDD,Xq\nH1,20/02/2027,Levemir 8u", "names a treatment", "treatment"),
        ("caseload", "MRN,EDD,Xq\nH1,20/02/2027,12.4", "a glucose or HbA1c result", "ignore"),
        ("caseload", "Patient,EDD,Xq\nAnn Lee,20/02/2027,H1", "the hospital number", "id"),
        ("caseload", "MRN,EDD,Xq\nE77120,20/02/2027,H1001", "the hospital number", "id"),
        ("tolerance-test", "MRN,Date,Xq,Fasting\nH1,20/11/2026,9.2,4.8", "result", "two_hour"),
        (
            "tolerance-test",
            "MRN,Fasting,Xq\nH1,4.8,20/11/2026",
            "holds the date of the tolerance test",
            "date",
        ),
        ("booking", "MRN,Date,Prior DM\nH1,20/07/2026,Y", "risk factor", "previous_gdm"),
    ],
)
def test_an_unread_column_that_may_change_her_care_stops_the_import(ward, holds, text, doubt, role):
    ward.register("H1")
    ward.register("H1001")
    preview = Preview(ward, text, holds)
    assert (doubt in preview.warning, "Add to the clinic" in preview.text) == (True, False)
    preview.answer(column_3=role).add()
    assert clinic_record.imports()["imports"][0]["name"] == "a.csv"


FOREIGN = "Nr,Naam,Behandeling\n{},Ann Lee,Levemir 8u\n"


def test_the_page_shows_each_column_and_its_answers_are_remembered(ward, save):
    preview = Preview(ward, FOREIGN.format("H1001"), "caseload")
    assert all(text in preview.text for text in ("Naam", "Ann Lee", "Behandeling", "Levemir 8u"))
    preview.answer(column_1="id", column_2="name", column_3="treatment").add()
    assert "As in an earlier file" in ward.upload(FOREIGN.format("H1002"), "caseload")
    done = clinic_record.import_files([], save("BEHANDELING;Nr;Naam\nInsulin;H1003;Ann Lee\n"))
    assert "as remembered: 'BEHANDELING' as treatment" in done.notes[0]
    assert held("name", "pregnancies__treatment") == [
        (f"H100{n}", "Ann Lee", "insulin") for n in (1, 2, 3)
    ]


def test_a_command_teaches_the_page_and_can_change_its_answer(ward, save):
    path = save("MRN,Xq,Zq\nH1,07700 900100,07700 900999\n")
    for header, phone in [("Xq", "07700 900100"), ("Zq", "07700 900999")]:
        others = {"ignore": "Xq"} if header == "Zq" else {}
        clinic_record.import_files([], path, columns={"phone": header, **others})
        ward.upload(path.read_text().replace("H1", header), "caseload")
        assert Woman.objects.get(key=header.lower()).phone == phone


def test_an_answer_goes_with_its_import(ward, save):
    path = save("MRN,Xq\nH1,Levemir 8u\n")
    Preview(ward, path.read_text(), "caseload").answer(column_2="ignore")
    with pytest.raises(InputError, match="names a treatment"):
        clinic_record.import_files([], path)
    clinic_record.import_files([], path, columns={"ignore": "Xq"})
    ward.undo()
    with pytest.raises(InputError, match="names a treatment"):
        clinic_record.import_files([], path)


def test_a_slip_in_a_header_is_refused(ward, save):
    with pytest.raises(InputError, match="No file has a column 'Fone'"):
        clinic_record.import_files([], save("MRN,Xq\nH1,1\n"), columns={"phone": "Fone"})


KINDS = {
    "caseload_as_typed": ("caseload", "a caseload"),
    "bookings": ("booking", "bookings"),
    "tolerance_tests": ("tolerance-test", "test results"),
    "ogtt_long": ("tolerance-test", "test results"),
    "births": ("birth", "births"),
    "diary_food_then_bg": ("readings", "readings"),
}


@pytest.mark.parametrize("name", KINDS)
def test_a_file_of_another_kind_is_noticed(ward, name):
    own, words = KINDS[name]
    for chosen in {kind for kind, _ in KINDS.values()} - {own}:
        preview = Preview(ward, case(name), chosen)
        assert f"looks like {words}, and not" in preview.warning, chosen
    assert "looks like" not in preview.answer(holds=own).warning


def test_she_can_insist_on_its_kind_once(ward):
    text = "MRN,Booking date,EDD\nH1,20/07/2026,20/02/2027\n"
    Preview(ward, text, "caseload").answer().add()
    assert ("H1" in ward.entries(), Preview(ward, text, "caseload").warning) == (True, "")


def test_each_unit_that_is_asked_for_can_be_given(ward):
    ward.register("H1", ended_on="2025-06-01")
    ward.register("H2", ended_on="2025-06-01")
    text = "MRN,Date,HbA1c,Fasting\nH1,20/11/2026,5.4,4.8\nH2,20/11/2026,41,99\n"
    preview = Preview(ward, text, "yearly-test")
    for offered, unit in [(["mmol/mol", "%"], "%"), (["mmol/L", "mg/dL"], "mmol/L")]:
        assert re.findall(r'type="radio" name="unit" value="([^"]*)"', preview.text) == offered
        preview.answer(unit=unit)
    preview.add()
    assert str(ward.record("H1").visits.get().values["hba1c"]) == "5.4 %"
