"""The long-lived objects of one server process."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from dicehall.api.proxy_warning import UntrustedProxyWarning
from dicehall.api.rate_limit.limiter import RateLimiter
from dicehall.odds.service import OddsService
from dicehall.rooms.core.service import RoomService
from dicehall.rooms.realtime.hub import Hub
from dicehall.settings import Settings


def _generate_request_ids() -> Iterator[str]:
    """The random prefix tells the processes of a service apart."""
    return map(f"{os.urandom(6).hex()}-{{}}".format, count(1))


@dataclass(frozen=True, slots=True, kw_only=True)
class Services:
    """Created by the application's lifespan. Handlers reach it as `context.services`."""

    settings: Settings
    rate_limiter: RateLimiter
    rooms: RoomService
    hub: Hub
    odds: OddsService
    request_ids: Iterator[str] = field(default_factory=_generate_request_ids)
    proxy_warning: UntrustedProxyWarning = field(default_factory=UntrustedProxyWarning)
