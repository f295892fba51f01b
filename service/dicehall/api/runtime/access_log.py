"""The access log and the request metrics, written in batches so that a request pays little for them."""

import asyncio
import sys
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from time import monotonic

import orjson

from dicehall.api.request_context import RequestState
from dicehall.api.runtime import metrics
from dicehall.settings import Settings

FLUSH_SECONDS = 0.05
# A larger batch would hold up the requests behind it.
_MAX_BATCH_SIZE = 96
# This many lines stay under the 4 KiB that reach a pipe whole, so those of several workers never mix.
_LINES_PER_WRITE = 12
_PROBE_OPERATIONS = frozenset({"health", "readiness", "scrape"})


class AccessLogBuffer:
    def __init__(self, settings: Settings) -> None:
        self._is_logging = settings.access_log and settings.log_level in ("debug", "info")
        self._pending: list[tuple[float, float, str, str, str, int, str]] = []

    def record_request(self, request: RequestState) -> None:
        if len(self._pending) >= _MAX_BATCH_SIZE:
            self.flush()
        if not self._pending:
            asyncio.get_running_loop().call_later(FLUSH_SECONDS, self.flush)
        self._pending.append(
            (
                request.start_time,
                monotonic() - request.monotonic_start_time,
                request.request_id,
                request.method,
                request.operation_id,
                request.status,
                request.quota.address.id,
            )
        )

    def flush(self) -> None:
        pending, self._pending = self._pending, []
        durations: defaultdict[tuple[str, int], list[float]] = defaultdict(list)
        for _, seconds, _, _, operation, status, _ in pending:
            durations[operation, status].append(seconds)
        for labels, amounts in durations.items():
            metrics.get_request_histogram(*labels).observe_all(amounts)
        if not self._is_logging:
            return
        # These skip `logging`, which would cost more than resolving a check does.
        records = [
            {
                "time": datetime.fromtimestamp(start_time, UTC),
                "level": "info",
                "message": "request",
                "request_id": request_id,
                "method": method[:16],
                "operation": operation,
                "status": status,
                "microseconds": int(seconds * 1e6),
                "address": address,
            }
            for start_time, seconds, request_id, method, operation, status, address in pending
            if operation not in _PROBE_OPERATIONS
        ]
        with suppress(OSError):
            for start in range(0, len(records), _LINES_PER_WRITE):
                array = orjson.dumps(records[start : start + _LINES_PER_WRITE], option=orjson.OPT_UTC_Z)
                # A quote inside a string is escaped, so this text occurs only between records.
                sys.stdout.buffer.write(array[1:-1].replace(b',{"time"', b'\n{"time"') + b"\n")
                sys.stdout.buffer.flush()
