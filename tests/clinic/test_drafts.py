"""What a midwife has typed outlasts every other change to the page, however they are timed."""

import pytest
from browsing import browser, day, edit, needs_chromium, press
from playwright.sync_api import expect
from serving import new_clinic, serving

pytestmark = needs_chromium
NOTE = "Skipped supper."


@pytest.fixture(scope="module")
def window(tmp_path_factory):
    with (
        new_clinic(tmp_path_factory.mktemp("drafts") / "home", amy="clinician") as home,
        serving(home) as (_, address),
        browser(address) as window,
    ):
        yield window


@pytest.fixture
def amy(window, request):
    """On a new woman's page, half way through a note."""
    page = window("amy")
    page.get_by_role("link", name="Women").click()
    page.get_by_role("link", name="Add a woman").click()
    page.get_by_label("Hospital number").fill(request.node.name[-20:])
    page.get_by_label("She has been diagnosed").check()
    press(page, "Add her")
    page.get_by_label("Note").fill(NOTE)
    yield page
    page.close()


def test_a_button_pressed_the_moment_it_appears(amy):
    amy.evaluate("""() => new MutationObserver((_, watcher) => {
        const stop = document.querySelector('#ring[value=stop]');
        if (stop) { watcher.disconnect(); stop.click(); }
    }).observe(document.body, {childList: true, subtree: true})""")
    with amy.expect_response(lambda sent: "ring=stop" in (sent.request.post_data or "")):
        amy.get_by_role("button", name="I'm ringing her").click()
    expect(amy.get_by_role("button", name="I'm ringing her")).to_be_visible()
    expect(amy.get_by_label("Note")).to_have_value(NOTE)


def test_a_slow_save_that_another_overtakes(amy):
    held = []
    amy.route("**/ring/", lambda route: held.append(route))
    amy.get_by_role("button", name="I'm ringing her").click()
    amy.get_by_role("link", name="Earlier").click()
    expect(amy.get_by_role("link", name="Later")).to_be_visible()
    held[0].continue_()
    expect(amy.locator(".ringing")).to_be_visible()
    expect(amy.get_by_label("Note")).to_have_value(NOTE)


def test_she_is_asked_before_leaving_a_note_and_not_once_it_is_saved(amy):
    asked = []
    amy.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    with amy.expect_event("dialog"):
        amy.get_by_role("link", name="Print her sheet").click(no_wait_after=True)
    expect(amy.get_by_label("Note")).to_have_value(NOTE)
    amy.get_by_label("Reached her").check()
    press(amy, "Save contact")
    amy.get_by_role("link", name="Print her sheet").click()
    expect(amy.locator(".sheet")).to_contain_text(NOTE)
    assert asked == ["beforeunload"]


def test_saving_one_stage_asks_only_if_another_is_half_typed(amy):
    amy.get_by_label("Note").clear()
    asked = []
    amy.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    amy.get_by_role("link", name="Booking").click()
    edit(amy, "booking", day=day(-9), age=34)
    assert asked == []
    amy.get_by_text("Record a tolerance test").click()
    amy.locator("[name=tolerance-test-fasting]").fill("5.8")
    edit(amy, "booking", age=35)
    assert asked == ["beforeunload"]


def test_a_note_does_not_keep_her_page_open_after_signing_out(amy):
    amy.on("dialog", lambda dialog: dialog.dismiss())
    amy.context.clear_cookies()
    expect(amy.get_by_label("Username")).to_be_visible()
