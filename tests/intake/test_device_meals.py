"""What she ate, in devices' exports."""

import json

import pytest
from device_exports import read

DAY = "2025-03-13"
# Each export has a reading at 07:00, and these grams of carbohydrate at these hours.
EATEN = {"08": 45, "10": 15, "12": 0}
APPLE = (
    '<Record type="HKQuantityTypeIdentifier{}" unit="{}" startDate="{}:00:00 +0000" value="{}"/>'
)


def table(header, reading, meal):
    rows = (meal.format(hour=hour, grams=grams) for hour, grams in EATEN.items())
    return "\n".join([header, reading, *rows]) + "\n"


def entries(time, reading, meal):
    rows = {"07": reading} | {hour: meal(grams) for hour, grams in EATEN.items()}
    return json.dumps([own | {time: f"{DAY}T{hour}:00:00Z"} for hour, own in rows.items()])


LIBREVIEW = "Device Timestamp,Record Type,Historic Glucose mmol/L,Carbohydrates (grams)"
MYSUGR = "Date,Time,Blood Sugar Measurement (mg/dL),Meal Carbohydrates (Grams)"
EXPORTS = {
    "libreview": table(LIBREVIEW, f"{DAY} 07:00,0,5.0,", DAY + " {hour}:00,5,,{grams}"),
    "clarity": table(
        "Index,Timestamp,Event Type,Event Subtype,Glucose Value (mg/dL),Carb Value (grams)",
        f"1,{DAY}T07:00:00,EGV,,90,",
        "{hour}," + DAY + "T{hour}:00:00,Carbs,,,{grams}",
    ),
    "mysugr": table(MYSUGR, f"{DAY},07:00,90,", DAY + ",{hour}:00,,{grams}"),
    "contour": table(
        "#,Date and Time,BGValue[mmol/L],Meal Marker,Meal[g]",
        "1,13.03.2025 07:00,5.0,Fasting,",
        "{hour},13.03.2025 {hour}:00,,,{grams}",
    ),
    "onetouch": table(
        "Item Type,Date and Time,Value,Unit,Additional Value,Notes",
        f"Blood Glucose,{DAY} 07:00,90,mg/dL,,",
        "Carbs," + DAY + " {hour}:00,{grams},g,,",
    ),
    "carelink": table(
        "Index;Date;Time;BG Reading (mg/dL);BWZ Carb Input (grams);Sensor Glucose (mg/dL)",
        "1;2025/03/13;07:00:00;;;90",
        "{hour};2025/03/13;{hour}:00:00;;{grams},00;",
    ),
    "xdrip": table(
        "DAY;TIME;UDT_CGMS;BG_LEVEL;CH_GR;BOLUS;REMARK",
        "13.03.2025;07:00;85;;;;",
        "13.03.2025;{hour}:00;;;{grams};;",
    ),
    "nightscout": entries(
        "created_at",
        {"eventType": "BG Check", "glucose": 90, "units": "mg/dl"},
        lambda grams: {"eventType": "Carb Correction", "carbs": grams},
    ),
    "tidepool": entries(
        "time",
        {"type": "cbg", "value": 5.0, "units": "mmol/L"},
        lambda grams: {"type": "food", "nutrition": {"carbohydrate": {"net": grams}}},
    ),
    "apple health": table(
        "<HealthData>",
        APPLE.format("BloodGlucose", "mg/dL", f"{DAY} 07", 90),
        APPLE.format("DietaryCarbohydrates", "g", DAY + " {hour}", "{grams}"),
    )
    + "</HealthData>",
}


def eaten(records):
    return [(remark.kind, remark.time.hour, str(remark.value)) for _, remark in records.remarks]


@pytest.mark.parametrize("name", EXPORTS)
def test_a_meal_and_a_snack_are_kept_and_are_no_readings(name, save):
    records = read(save(EXPORTS[name], "007.txt"))
    assert eaten(records) == [("meal", 8, "45 g"), ("meal", 10, "15 g")]
    assert (len(records.readings), records.problems) == (1, ())
    assert "meals (2)" in records.notes[0]


def test_a_meal_in_a_readings_row_is_kept_with_the_reading(save):
    records = read(save(f"{MYSUGR}\n{DAY},07:00,90,45\n"))
    assert (eaten(records), len(records.readings)) == ([("meal", 7, "45 g")], 1)


def test_a_meal_of_no_stated_size_is_kept(save):
    records = read(save(f"{LIBREVIEW}\n{DAY} 07:00,0,5.0,\n{DAY} 08:00,5,,\n"))
    assert eaten(records) == [("meal", 8, "amount not given")]
