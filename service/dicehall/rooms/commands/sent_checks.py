"""Caches what a roll derives from its check alone, since players repeat the same few checks."""

from dataclasses import dataclass

from dicehall.engine.canonical_request import serialize_request
from dicehall.fairness.derivation import compute_digest, serialize_canonical
from dicehall_schemas.base import Json
from dicehall_schemas.checks import CheckRequest

_MAX_CACHED_CHECKS = 4_096
_MAX_CACHED_BYTES = 256


@dataclass(slots=True)
class SentCheck:
    request: CheckRequest
    logged: Json
    """Many rolls share it, so do not mutate it."""
    digest: str
    is_self_contained: bool = False
    """It is known to be valid, to name no stored data and to imply no visibility."""


# Equal checks validate to one object. An entry holds that object, so no other can have its id.
_sent_checks: dict[int, SentCheck] = {}


def get_sent_check(request: CheckRequest) -> SentCheck:
    if sent := _sent_checks.get(id(request)):
        return sent
    logged = serialize_request(request)
    sent = SentCheck(request, logged, compute_digest(logged))
    if len(serialize_canonical(logged)) <= _MAX_CACHED_BYTES:
        if len(_sent_checks) >= _MAX_CACHED_CHECKS:
            _sent_checks.clear()
        _sent_checks[id(request)] = sent
    return sent
