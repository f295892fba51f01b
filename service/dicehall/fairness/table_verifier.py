"""Verifies the rows of rolls on stored tables against the commitments that the log published earlier."""

from typing import cast

from dicehall.fairness.event_views import get_visible_checks
from dicehall.fairness.report import require_condition
from dicehall.random_tables.check import StoredTables
from dicehall.random_tables.commitments import compute_commitment
from dicehall.random_tables.compiler import Row
from dicehall_schemas.base import Json, slugify
from dicehall_schemas.checks import CheckRequest
from dicehall_schemas.random_tables import CustomTable, RolledRow, RowProof


class _LoggedTable:
    """A stored table of which only the logged row is known."""

    def __init__(self, row: RolledRow) -> None:
        self._row, self.name, self.expression = row, row["table"], row["expression"]

    def select_row(self, _total: int) -> tuple[Row, RowProof]:
        return Row(self._row["low"], self._row["high"], self._row["text"]), self._row["proof"]


def attach_logged_tables(request: CheckRequest, result: Json) -> CheckRequest:
    """Return `request`, able to roll the stored tables that `result` has rows of, in their logged order."""
    return (
        request.with_stored_tables(replay_tables([result])) if isinstance(request, CustomTable) else request
    )


def replay_tables(results: list[Json]) -> StoredTables:
    rows = (row for result in results for row in _list_stored_rows(result))

    def get_logged_table(name: str) -> _LoggedTable:
        row = next(rows, None)
        require_condition(
            row and slugify(row["table"]) == slugify(name), "it lacks the row of a table that it names"
        )
        return _LoggedTable(cast(RolledRow, row))

    return get_logged_table


def _list_stored_rows(result: Json) -> list[RolledRow]:
    return [row for row in result["rows"] if "proof" in row] if result["type"] == "custom.table" else []


class TableVerifier:
    def __init__(self, *, is_complete: bool) -> None:
        self._is_complete = is_complete
        self._stored_seqs: dict[str, int] = {}
        self._replaced_seqs: dict[str, int] = {}

    def record_commitments(self, spectator_view: Json) -> None:
        """Apply a `random_table` event."""
        if commitment := spectator_view.get("commitment"):
            self._stored_seqs.setdefault(commitment, spectator_view["seq"])
        if replaced := spectator_view.get("replaced_commitment"):
            self._replaced_seqs.setdefault(replaced, spectator_view["seq"])

    def verify_rows(self, event: Json) -> None:
        """Require that each row of a roll or an action is from a table that was stored at that time."""
        seq = event["seq"]
        for row in (row for check in get_visible_checks(event) for row in _list_stored_rows(check["result"])):
            commitment = compute_commitment(row)
            # A trimmed log may lack the event that stored the table.
            stored_seq = self._stored_seqs.get(commitment, seq if self._is_complete else 0)
            require_condition(
                stored_seq < seq < self._replaced_seqs.get(commitment, seq + 1),
                "its row is not from a table that the room stored at that time",
            )
