"""The People page, when it is reloaded, clicked twice or out of date."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.sessions.models import Session
from serving import Visitor, new_clinic, serving

from gravida.clinic.models import LogEntry, Role, Token, User


@pytest.fixture
def ada(ward):
    return ward.staff("ada", Role.ADMINISTRATOR)


def hidden(page, name):
    return {name: re.search(rf'name="{name}" value="(\w+)', page)[1]}


def token_form(page):
    return {"form": "token", "token-name": "app", **hidden(page, "token-newest_seen")}


def test_reloading_does_not_reset_a_password_again(ada):
    bea = User.objects.create(username="bea")
    form = {"password": "", **hidden(ada.get("/people/").text, "seen")}
    password = re.search(r"bea: ([\w-]+)", ada.post(f"/people/{bea.pk}/", form).text)[1]
    again = ada.post(f"/people/{bea.pk}/", form, follow=True).text
    assert "nothing more was done" in again
    assert User.objects.get(pk=bea.pk).check_password(password)
    stored = [*(s.get_decoded() for s in Session.objects.all()), *LogEntry.objects.values()]
    assert password not in again + str(stored)


def test_reloading_makes_no_second_token_but_a_fresh_page_can(ada):
    form = token_form(ada.get("/people/").text)
    secret = re.search(r"app: ([\w-]+)", ada.post("/people/", form).text)[1]
    again = ada.post("/people/", form, follow=True).text
    assert "already been made" in again
    assert secret not in again
    assert Token.objects.get() == Token.holding(secret)
    assert "The token for app" in ada.post("/people/", token_form(again)).text


@pytest.mark.parametrize("change", [{"is_active": False}, {"role": Role.VIEWER}])
def test_an_old_page_gives_back_no_access(ada, change):
    bea = User.objects.create(username="bea", role=Role.CLINICIAN)
    form = {"role": Role.CLINICIAN, "is_active": "on"}
    old = hidden(ada.get("/people/").text, "seen")
    User.objects.filter(pk=bea.pk).update(**change)
    page = ada.post(f"/people/{bea.pk}/", form | old, follow=True).text
    assert "has changed since" in page
    assert User.objects.filter(pk=bea.pk, **change).exists()
    ada.post(f"/people/{bea.pk}/", form | hidden(page, "seen"))
    assert User.objects.filter(pk=bea.pk, role=Role.CLINICIAN, is_active=True).exists()


def test_of_several_clicks_at_once_only_one_makes_a_secret(tmp_path):
    with (
        new_clinic(tmp_path / "home", amy="administrator", bea="viewer") as home,
        serving(home) as (_, address),
        ThreadPoolExecutor(4) as pool,
    ):
        amy = Visitor(address)
        page = amy.get("people/")
        for target, form in [
            ("people/2/", {"password": "", **hidden(page, "seen")}),
            ("people/", token_form(page)),
            ("people/", {"form": "user", "user-username": "cat", "user-role": 1}),
        ]:
            clicks = [pool.submit(amy.post, target, "people/", **form) for _ in range(4)]
            assert sum("Copy it now" in click.result() for click in clicks) == 1
