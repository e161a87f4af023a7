"""The list of every device's format that is recognised."""

from gravida.intake.devices import (
    accu_chek,
    apple_health,
    carelink,
    contour,
    dexcom,
    fhir,
    glooko,
    juggluco,
    libreview,
    mysugr,
    nightscout,
    onetouch,
    samsung_health,
    sibionics,
    tandem,
    tidepool,
    xdrip,
)

TABLES = (
    libreview.CSV,
    libreview.DESKTOP,
    dexcom.CSV,
    accu_chek.CSV,
    mysugr.CSV,
    onetouch.CSV,
    contour.CSV,
    glooko.SENSOR,
    glooko.METER,
    tidepool.WORKBOOK,
    tidepool.BOLUSES,
    carelink.CSV,
    tandem.BOLUSES,
    tandem.SENSOR,
    tandem.METER,
    tandem.PUMP_STATE,
    xdrip.CSV,
    juggluco.TSV,
    sibionics.WORKBOOK,
    samsung_health.CSV,
    nightscout.ENTRIES,
    nightscout.TREATMENTS,
    # These come last, since they go by the order of the columns and not by their names.
    dexcom.TRANSLATED,
    libreview.TRANSLATED,
)
JSON = (nightscout.JSON, tidepool.JSON, fhir.JSON)
XML = (accu_chek.XML, apple_health.XML)
ZIPPED = (glooko.ZIPPED, apple_health.ZIPPED, xdrip.ZIPPED)
BESIDE = (glooko.OTHER_TABLES, apple_health.DOCUMENTS)
