"""A Prometheus histogram that takes a batch of values at once, as the library's cannot."""

from collections.abc import Iterable, Sequence

import numpy as np
from prometheus_client import REGISTRY
from prometheus_client.core import HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString


class BulkHistogram(Collector):
    """Only the event loop observes."""

    def __init__(self, name: str, description: str, buckets: Sequence[float]) -> None:
        self._name, self._description = name, description
        self._bounds = np.array([*buckets, np.inf])
        self._counts = np.zeros(len(self._bounds), dtype=np.int64)
        self._sum = 0.0
        REGISTRY.register(self)

    def observe(self, values: Sequence[float]) -> None:
        found = np.nan_to_num(np.array(values, dtype=np.float64))
        self._counts += np.bincount(self._bounds.searchsorted(found), minlength=len(self._bounds))
        self._sum += float(found.sum())

    def collect(self) -> Iterable[HistogramMetricFamily]:
        bounds = map(floatToGoString, self._bounds.tolist())
        buckets = list(zip(bounds, self._counts.cumsum().tolist(), strict=True))
        return [HistogramMetricFamily(self._name, self._description, buckets, self._sum)]
