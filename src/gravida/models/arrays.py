"""Arrays as fields of a step: checked on the way in, and stored as they are."""

from typing import Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from gravida.stats.arrays import Codes, Floats


def _numbers(given: Any) -> Floats:
    array = np.asarray(given)
    if array.dtype.kind not in "fiu" or not np.isfinite(array).all():
        raise ValueError("an array holds something other than numbers")
    return array.astype(np.float64)


def _whole_numbers(given: Any) -> Codes:
    array = np.asarray(given)
    if array.dtype.kind not in "iub":
        raise ValueError("an array holds something other than whole numbers")
    return array.astype(np.int32)


_AS_IT_IS = PlainSerializer(lambda array: array)
Numbers = Annotated[Floats, PlainValidator(_numbers), _AS_IT_IS]
WholeNumbers = Annotated[Codes, PlainValidator(_whole_numbers), _AS_IT_IS]
