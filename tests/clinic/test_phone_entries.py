"""What a woman sends from her phone, and what her phone is given."""

import pytest
from phoning import joined


@pytest.fixture
def phone(ward):
    ward.register(name="Ann Lee", treatment="insulin", due_date="2025-05-01")
    return joined(ward)


def test_a_low_is_stored_once_and_is_urgent(ward, phone):
    low = phone.entry(value=3.1, comment="shaky")
    assert phone.send_all(low, low) == [{"id": low["id"], "status": "stored"}] * 2
    assert (ward.reading().value, ward.group()) == (3.1, "urgent")
    (shown,) = phone.state()["week"]
    assert (shown["id"], shown["verdict"], shown["comment"]) == (low["id"], "low", "shaky")
