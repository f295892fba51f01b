"""Compares actions and character rolls with the sheets in the replayed room."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from dicehall.engine.state.records import CHARACTERS, Key, Writes
from dicehall.engine.state.reverting import list_changed_paths, revert_paths
from dicehall.engine.state.working_state import WorkingState
from dicehall.errors import ProblemError
from dicehall.fairness.action_replay import ActionReplay, Comparison
from dicehall.fairness.event_views import get_event_checks
from dicehall.fairness.record_source import RecordSource, UnknownRecordError
from dicehall.fairness.report import RuleStatus, SheetStatus, VerificationError, require_condition
from dicehall.fairness.rule_verifier import get_rules_version
from dicehall.fairness.state_verifier import StateVerifier
from dicehall.registry import GameRegistry
from dicehall_schemas.base import Json


class SheetVerifier:
    def __init__(self, state: StateVerifier, registry: GameRegistry) -> None:
        self.statuses: Counter[SheetStatus] = Counter()
        self._state, self._registry = state, registry
        self._source = RecordSource(state, registry)
        self._records_by_action: dict[int, tuple[Writes, Writes]] = {}
        """The records that each replayed action wrote, before it and after it."""

    def apply_event(self, event: Json, spectator_view: Json) -> RuleStatus | None:
        """Apply the `changes` of `event`, and compare it with the room before and after them.

        Return how much of an action the rules reproduce, or None if the export cannot tell.
        """
        view = event if self._state.has_member_room else spectator_view
        apply_changes = partial(self._apply_changes, event, spectator_view, view)
        if event["type"] == "action" and "result" in event:
            sheet_status, rule_status = self._verify_action(view, apply_changes)
            self.statuses[sheet_status] += 1
            return rule_status
        if event["type"] == "roll" and "character" in event and event.get("request", {}).get("variables"):
            self.statuses[self._compare_variables(event["character"], event["request"]["variables"])] += 1
        apply_changes()
        if event["type"] == "undo":
            self._verify_undo(event["undone"])
        return None

    def _apply_changes(self, event: Json, spectator_view: Json, view: Json) -> None:
        if event["changes"] != [] or spectator_view["changes"] != []:
            self._state.apply_event(event, spectator_view)
            self._source.forget_writes(self._source.list_changed_keys(view))

    def _verify_action(
        self, event: Json, apply_changes: Callable[[], None]
    ) -> tuple[SheetStatus, RuleStatus | None]:
        if "request" not in event or event["request"]["type"] not in self._registry.actions:
            apply_changes()
            return SheetStatus.UNCHECKED, None
        replay, is_current = ActionReplay(event, self._source, self._registry), self._has_current_rules(event)
        run, comparisons = None, []
        try:
            run = replay.run_rule()
        except UnknownRecordError:
            pass
        except VerificationError as error:
            comparisons = [Comparison(RuleStatus.NOT_REPRODUCED, str(error), is_conclusive=True)]
        except ProblemError as error:
            # A release may refuse more than the one before without a new rules version.
            comparisons = [Comparison(RuleStatus.NOT_REPRODUCED, str(error), replay.is_exact)]
            is_current = False
        apply_changes()
        if run:
            with suppress(UnknownRecordError):
                comparisons = list(replay.compare_run(run, self._source.list_changed_keys(event)))

        conclusive = [comparison for comparison in comparisons if comparison.is_conclusive]
        for status, reason, _ in conclusive:
            require_condition(status is RuleStatus.REPRODUCED or not is_current, reason)
        rule_status = min((comparison.status for comparison in conclusive), default=None)
        minimum = RuleStatus.REPRODUCED if is_current else RuleStatus.EXCEPT_TEXT
        if not (run and comparisons and all(comparison.status >= minimum for comparison in comparisons)):
            return SheetStatus.UNCHECKED, rule_status
        self._source.remember_writes(run.writes)
        visible_after = {key: self._source.get_visible_record(key) for key in replay.visible_before}
        self._records_by_action[event["seq"]] = replay.visible_before, visible_after
        return SheetStatus.MATCHED, rule_status

    def _verify_undo(self, undone_seq: int) -> None:
        """Require that the values that a replayed action changed are as they were before it."""
        records_before, records_after = self._records_by_action.pop(undone_seq, ({}, {}))
        for key, before in records_before.items():
            after, current = records_after[key], self._source.get_visible_record(key)
            if before and after:
                # A record that has been concealed since shows fewer fields, or none.
                is_restored = not current or self._is_reverted(key, before, after, current)
            else:
                is_restored = before.items() <= current.items() if before and current else before == current
            require_condition(
                is_restored, f"its `changes` do not restore {key[1]!r} as it was before event {undone_seq}"
            )

    def _is_reverted(self, key: Key, before: Json, after: Json, current: Json) -> bool:
        paths = [
            path for path in list_changed_paths(before, after) if path[0] in before.keys() & current.keys()
        ]
        try:
            expected = revert_paths(current, before, paths)
        except KeyError:
            return False
        if expected != current and key[0] == CHARACTERS:
            # Derived fields follow the later changes too.
            state = WorkingState(self._registry.sheets, {key: expected})
            with suppress(ValueError):
                state.get_character(key[1])
                expected = state.collect_writes().get(key) or expected
        return expected == current

    def _has_current_rules(self, event: Json) -> bool:
        checks = self._registry.checks
        return get_rules_version(event) == self._registry.actions[
            event["request"]["type"]
        ].rules_version and all(
            logged["type"] in checks and get_rules_version(logged) == checks[logged["type"]].rules_version
            for logged in get_event_checks(event)
        )

    def _compare_variables(self, character_id: str, variables: Json) -> SheetStatus:
        key = (CHARACTERS, character_id)
        try:
            state = WorkingState(self._registry.sheets, {key: self._source.load_record(key)})
        except UnknownRecordError:
            return SheetStatus.UNCHECKED
        if (sheet := state.get_character(character_id)) is None or sheet.game not in self._registry.sheets:
            return SheetStatus.UNCHECKED
        values = state.get_variables(sheet)
        # A roller may override a variable, and the log does not distinguish that from the sheet's value.
        return SheetStatus.MATCHED if variables.items() <= values.items() else SheetStatus.OVERRIDDEN
