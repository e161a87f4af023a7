"""Invented exports in devices' layouts, and short ways to read them."""

from datetime import datetime
from pathlib import Path

import gravida

SAMPLES = Path(__file__).parent / "samples" / "devices"
LIBREVIEW = (
    "Device,Serial Number,Device Timestamp,Record Type,Historic Glucose mmol/L,Scan Glucose mmol/L,"
    "Non-numeric Rapid-Acting Insulin,Rapid-Acting Insulin (units),Non-numeric Food,"
    "Carbohydrates (grams),Carbohydrates (servings),Non-numeric Long-Acting Insulin,"
    "Long-Acting Insulin (units),Notes,Strip Glucose mmol/L,Ketone mmol/L,Meal Insulin (units),"
    "Correction Insulin (units),User Change Insulin (units)\n"
    "Libre,1,13-03-2025 08:00,0,5.5,,,,,,,,,,,,,,\n"
    "Libre,1,13-03-2025 08:05,1,,6.1,,,,,,,,,,,,,\n"
    "Libre,1,13-03-2025 08:10,2,,,,,,,,,,,6.4,,,,\n"
    "Libre,1,13-03-2025 09:00,3,,,,,,,,,,,,3.2,,,\n"
    'Libre,1,13-03-2025 10:00,4,,,,"4,5",,,,,,,,,,,\n'
    "Libre,1,13-03-2025 11:00,4,,,,,,,,1,,,,,,,\n"
    "Libre,1,13-03-2025 12:00,6,,,,,,,,,,baby moving less,,,,,\n"
)
CARELINK = (
    "Index;Date;Time;BG Source;BG Reading (mmol/L);Bolus Volume Delivered (U);"
    "BWZ Target High BG (mmol/L);BWZ Insulin Sensitivity (mmol/L/U);BWZ BG Input (mmol/L);"
    "Sensor Calibration BG (mmol/L);Sensor Glucose (mmol/L);Bolus Source;Sensor Exception\n"
)


def read(*sources, **options):
    usual = {"timezone": "Europe/London", "now": datetime(2026, 1, 1)}
    return gravida.read(*sources, **usual | options)


def kinds_and_values(records):
    """Each reading's kind and its value, or "low" or "high", in order of time."""
    table = records.readings
    values = table["value"].astype(object).where(table["censored"].isna(), table["censored"])
    return list(zip(table["kind"], values, strict=True))


def remarks(records):
    return sorted((r.kind.value, str(r.value), r.label) for _, r in records.remarks)


def with_column(text, header, cells):
    """Add a last column to a table that has no title."""
    lines = zip(text.splitlines(), [header, *cells], strict=False)
    return "".join(f"{line},{cell}\n" for line, cell in lines)
