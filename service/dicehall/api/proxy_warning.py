"""Tells the operator about a proxy that is missing from DICEHALL_TRUSTED_PROXIES."""

import logging

_logger = logging.getLogger(__name__)


class UntrustedProxyWarning:
    def __init__(self) -> None:
        self._is_logged = False

    def check_forwarded_for(self, host: str, forwarded_for: list[bytes]) -> None:
        """Log the first request whose `host` the server did not take from its X-Forwarded-For values."""
        if self._is_logged or host.encode("latin-1", "replace") in b",".join(forwarded_for):
            return
        self._is_logged = True
        _logger.warning(
            "Ignoring X-Forwarded-For from %s, which is not in DICEHALL_TRUSTED_PROXIES. If that is your "
            "proxy, add it: until then all its clients share one rate limit.",
            host.removeprefix("::ffff:"),
        )
