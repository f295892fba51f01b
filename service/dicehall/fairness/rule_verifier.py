"""Evaluates logged checks again with the installed rules, and compares the results."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import orjson
from pydantic import BaseModel

from dicehall.dice.rerolling import mark_rerolled_dice
from dicehall.dice.sources import SuppliedSource
from dicehall.engine.canonical_request import parse_request, serialize_request
from dicehall.engine.check import Check
from dicehall.engine.check_lists import CheckCall, list_logged_checks, reroll_checks
from dicehall.errors import ProblemError
from dicehall.fairness.event_views import get_event_checks, get_new_dice, get_visible_checks, is_same_json
from dicehall.fairness.report import RuleStatus, VerificationError, require_condition
from dicehall.fairness.table_verifier import attach_logged_tables
from dicehall.registry import GameRegistry
from dicehall_schemas.base import Json
from dicehall_schemas.checks import MAX_SUMMARY

ADDED_FIELDS = frozenset({"draws", "key", "parts", "visibility", "answers", "rules_version"})
"""Fields, at any depth, that results logged by earlier releases lack. They are compared only if logged."""
TEXT_FIELDS = frozenset({"summary", "label", "comment", "expression", "rules_version"})
"""Fields, at any depth, that another rules version may write differently for the same numbers."""


def compare_results(computed: Json, logged: Json) -> RuleStatus:
    # `==` alone takes `true` for 1.
    is_identical = computed == logged and orjson.dumps(computed) == orjson.dumps(logged)
    if is_identical or _matches_logged(computed, logged, frozenset()):
        return RuleStatus.REPRODUCED
    if _matches_logged(computed, logged, TEXT_FIELDS):
        return RuleStatus.EXCEPT_TEXT
    return RuleStatus.NOT_REPRODUCED


def get_rules_version(logged: Json) -> int:
    version: int = logged.get("rules_version", 1)
    require_condition(type(version) is int and version > 0, "its `rules_version` is not a positive integer")
    return version


def evaluate_rules(evaluate: Callable[[], RuleStatus], reason: str, *, is_strict: bool) -> RuleStatus:
    """Run `evaluate`. A mismatch fails with `reason` if `is_strict`, and otherwise lowers the status."""
    try:
        status = evaluate()
    except ProblemError:
        status = RuleStatus.NOT_REPRODUCED
    except VerificationError:
        if is_strict:
            raise
        status = RuleStatus.NOT_REPRODUCED
    require_condition(status is RuleStatus.REPRODUCED or not is_strict, reason)
    return status


def parse_logged_request(model: type[BaseModel], logged: Json) -> Any:
    return _parse_serialized_request(model, orjson.dumps(logged))


# A log repeats the same few requests. The cache key keeps the order of fields, which a rule may read.
@lru_cache(4096)
def _parse_serialized_request(model: type[BaseModel], serialized: bytes) -> Any:
    logged = orjson.loads(serialized)
    request = parse_request(model, logged)
    # With two forms of one request, a server could choose between two dice keys.
    require_condition(
        is_same_json(serialize_request(request), logged), "its `request` is not in canonical form"
    )
    return request


def verify_rules(event: Json, registry: GameRegistry) -> RuleStatus:
    """Evaluate each visible check of `event` with its logged dice. Return the lowest status."""
    statuses = [_verify_check(check, event, registry) for check in get_visible_checks(event)]
    # A concealed action does not show the version of its rules.
    if event["type"] == "action" and not event.get("concealed"):
        statuses.append(_verify_action(event, registry))
    return min(statuses, default=RuleStatus.REPRODUCED)


def verify_die_sources(reroll: Json, earlier: Json, registry: GameRegistry) -> RuleStatus:
    """Require that `reroll` keeps exactly the dice of `earlier` that its rules and `dice_indexes` keep."""
    requests, logged_checks = list_logged_checks(reroll["request"]), get_event_checks(reroll)
    if not all(request["type"] in registry.checks for request in requests):
        return RuleStatus.NOT_REPRODUCED
    checks = [registry.checks[request["type"]] for request in requests]

    def compare_sources() -> RuleStatus:
        calls = [
            CheckCall(check, parse_request(check.request, request))
            for check, request in zip(checks, requests, strict=True)
        ]
        source = SuppliedSource([die["face"] for die in get_new_dice(reroll)])
        _, sources = reroll_checks(calls, earlier["result"]["dice"], reroll["dice_indexes"], source)
        return RuleStatus.REPRODUCED if sources == reroll["die_sources"] else RuleStatus.NOT_REPRODUCED

    is_current = list(map(get_rules_version, logged_checks)) == [check.rules_version for check in checks]
    return evaluate_rules(
        compare_sources, "its `die_sources` do not follow from the rules", is_strict=is_current
    )


def _verify_check(logged: Json, event: Json, registry: GameRegistry) -> RuleStatus:
    if (check := registry.checks.get(logged["request"]["type"])) is None:
        return RuleStatus.NOT_REPRODUCED

    def replay_check(rules: Check[Any, Any]) -> RuleStatus:
        source = SuppliedSource([die["face"] for die in logged["result"]["dice"]])
        request = attach_logged_tables(
            parse_logged_request(rules.request, logged["request"]), logged["result"]
        )
        _, result = rules.evaluate_rule(request, source)
        # A reroll marks the runs of its event's result, and not those of the checks in a list.
        if logged is event and "die_sources" in event:
            result["draws"] = mark_rerolled_dice(result["draws"], event["die_sources"])
        return compare_results(result | {"supplied": event["result"]["supplied"]}, logged["result"])

    reason = "its `result` does not follow from its dice by the rules"
    version = get_rules_version(logged)
    status = evaluate_rules(partial(replay_check, check), reason, is_strict=version == check.rules_version)
    if earlier := check.earlier_versions.get(version):
        evaluate_rules(partial(replay_check, earlier), reason, is_strict=True)
        # The dice key omits the version, so a server could choose between two versions that disagree.
        return RuleStatus.REPRODUCED if status >= RuleStatus.EXCEPT_TEXT else RuleStatus.EARLIER_RULES
    return status


def _verify_action(event: Json, registry: GameRegistry) -> RuleStatus:
    if (action := registry.actions.get(event["request"]["type"])) is None:
        return RuleStatus.NOT_REPRODUCED
    evaluate = partial(_compare_action_outcome, event, action.request, action.outcome)
    reason = "its outcome or summary does not follow from its checks"
    return evaluate_rules(evaluate, reason, is_strict=get_rules_version(event) == action.rules_version)


def _compare_action_outcome(event: Json, model: type[BaseModel], fixed_outcome: str | None) -> RuleStatus:
    parse_logged_request(model, event["request"])
    result, checks = event["result"], get_event_checks(event)
    if not checks:
        return RuleStatus.REPRODUCED
    first = checks[0]
    expected = (fixed_outcome, None) if fixed_outcome else (first["outcome"], first["success"])
    if (result["outcome"], result["success"]) != expected:
        return RuleStatus.NOT_REPRODUCED
    summary = result["summary"]
    has_summary = fixed_outcome or first["result"]["summary"] in summary or len(summary) == MAX_SUMMARY
    return RuleStatus.REPRODUCED if has_summary else RuleStatus.EXCEPT_TEXT


def _matches_logged(computed: Any, logged: Any, ignored: frozenset[str]) -> bool:
    if isinstance(computed, dict) and isinstance(logged, dict):
        return (
            logged.keys() <= computed.keys()
            and computed.keys() - logged.keys() <= ADDED_FIELDS
            and all(
                _matches_logged(computed[name], logged[name], ignored) for name in logged.keys() - ignored
            )
        )
    if isinstance(computed, list | tuple) and isinstance(logged, list):
        return len(computed) == len(logged) and all(
            _matches_logged(*pair, ignored) for pair in zip(computed, logged, strict=True)
        )
    return computed == logged and isinstance(computed, bool) == isinstance(logged, bool)
