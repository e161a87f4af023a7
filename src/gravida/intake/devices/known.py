"""The list of every device's format that is recognised."""

from gravida.intake.devices import (
    accu_chek,
    apple_health,
    contour,
    dexcom,
    fhir,
    glooko,
    libreview,
    mysugr,
    nightscout,
    onetouch,
    tidepool,
)

TABLES = (
    libreview.CSV,
    dexcom.CSV,
    accu_chek.CSV,
    mysugr.CSV,
    onetouch.CSV,
    contour.CSV,
    glooko.SENSOR,
    glooko.METER,
    tidepool.WORKBOOK,
)
JSON = (nightscout.JSON, tidepool.JSON, fhir.JSON)
XML = (accu_chek.XML, apple_health.XML)
ZIPPED = (glooko.ZIPPED, apple_health.ZIPPED)
BESIDE = (glooko.OTHER_TABLES, apple_health.DOCUMENTS)
