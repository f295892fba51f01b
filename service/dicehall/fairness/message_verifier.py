"""Verifies messages against their content hashes, and against the events that remove them."""

from functools import cached_property

from dicehall.fairness.derivation import MESSAGE_CONTENT_FIELDS, compute_message_digest
from dicehall.fairness.report import require_condition
from dicehall_schemas.base import Json


class MessageVerifier:
    def __init__(self, events: list[Json]) -> None:
        self._events = events

    def verify_message(self, event: Json) -> None:
        has_content = not event.keys().isdisjoint(MESSAGE_CONTENT_FIELDS)
        if event.get("hidden"):
            require_condition(not has_content and "removed" not in event, "it is hidden, yet shown")
            return
        # Digests omit `removed`, so only a later removal event can justify it.
        is_removed = self._removal_seqs.get(event["seq"], 0) > event["seq"]
        require_condition(
            event.get("removed", False) is is_removed, "its `removed` does not match the removal events"
        )
        if is_removed:
            require_condition(not has_content, "it is removed, yet shown")
        else:
            is_intact = compute_message_digest(event) == event["content_sha256"]
            require_condition(is_intact, "its content does not match `content_sha256`")

    @cached_property
    def _removal_seqs(self) -> dict[int, int]:
        """The `seq` of each removal, by the `seq` of its message."""
        removals = (event for event in self._events if event["type"] == "message_removal")
        return {removal["message_seq"]: removal["seq"] for removal in removals}
