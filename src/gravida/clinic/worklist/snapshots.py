"""The list as it was shown: each day's first, and again after readings have come in."""

import json
import zlib
from datetime import timedelta
from typing import Any

from django.db.models import Count, Max

from gravida.clinic.models import Clinic, Import, Morning
from gravida.clinic.registry import approvals
from gravida.clinic.worklist.cache import Caseload

# A program may send readings every minute, so past a day's first few they are kept less often.
_KEPT_FREELY, _AT_MOST_EVERY = 4, timedelta(minutes=30)


def keep(load: Caseload, clinic: Clinic) -> None:
    now, last = clinic.now(), Morning.objects.defer("rows").order_by("pk").last()
    imports = "{}-{}".format(*Import.objects.aggregate(Max("pk"), Count("undone_at")).values())
    if last and last.at.date() == now.date():
        is_fresh = (
            now - last.at < _AT_MOST_EVERY
            and Morning.objects.filter(at__date=now.date()).count() >= _KEPT_FREELY
        )
        if last.imports == imports or is_fresh:
            return
    shown = [
        {
            "key": key,
            "number": entry.id,
            "name": entry.pregnancy.name or "",
            "group": entry.group,
            "reasons": [reason.text for reason in entry.reasons],
            "forecast": entry.forecast and round(entry.forecast.value, 4),
            "is_fallback": bool(entry.forecast and entry.forecast.fallback),
        }
        for key, entry in load.entries.items()
    ]
    version = approvals.forecast_model(clinic)[1]
    Morning.objects.create(
        at=now, imports=imports, forecaster=version, rows=zlib.compress(json.dumps(shown).encode())
    )


def rows(morning: Morning) -> list[dict[str, Any]]:
    return list(json.loads(zlib.decompress(morning.rows)))
