from __future__ import annotations

from pandas_agreement.api.base import Family


class Comparing(Family):
    pass
