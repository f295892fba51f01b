"""Verifies the dice of rolls and actions against their seeds, and assigns each a proof status."""

from collections import Counter
from collections.abc import Collection, Mapping
from itertools import accumulate
from operator import attrgetter
from typing import Any

from dicehall.dice.rerolling import mark_rerolled_dice
from dicehall.dice.sources import create_derived_source
from dicehall.engine.check_lists import format_list_summary
from dicehall.fairness.derivation import derive_dice_key
from dicehall.fairness.event_views import (
    get_event_checks,
    get_new_dice,
    get_outcome,
    get_visible_checks,
    get_visible_dice,
    is_redacted,
)
from dicehall.fairness.link_verifier import LinkVerifier
from dicehall.fairness.report import ProofStatus, RuleStatus, VerificationError, require_condition
from dicehall.fairness.rule_verifier import verify_die_sources, verify_rules
from dicehall.registry import GameRegistry
from dicehall_schemas.base import Json
from dicehall_schemas.check_lists import CHECK_LIST
from dicehall_schemas.checks import MAX_SIDES

_STATUS_BY_RULES = {
    RuleStatus.REPRODUCED: ProofStatus.PROVEN,
    RuleStatus.EARLIER_RULES: ProofStatus.EARLIER_RULES,
    RuleStatus.EXCEPT_TEXT: ProofStatus.TEXT_UNCHECKED,
    RuleStatus.NOT_REPRODUCED: ProofStatus.RULES_UNCHECKED,
}
_NEEDS_DIGEST = frozenset({ProofStatus.PROVEN, ProofStatus.SERVER_KEY, ProofStatus.SALTED})


class RollVerifier:
    def __init__(self, seeds: Mapping[int, Json], links: LinkVerifier, registry: GameRegistry) -> None:
        self.rule_statuses: dict[int, RuleStatus] = {}
        self._seeds, self._links, self._registry = seeds, links, registry
        self._visible_rolls: dict[int, Json] = {}
        self._earlier_seqs: dict[int, int] = {}
        """For each reroll that keeps a die, the `seq` of the roll that it follows."""
        self._proof_statuses: dict[int, ProofStatus] = {}
        self._seq_by_key: dict[tuple[int, str, str], int] = {}

    def verify_roll(self, event: Json, seed_number: int, spectator_view: Json | None) -> None:
        """Verify a roll or an action made under `seed_number`.

        `spectator_view` is its view in the log, or None if it was trimmed and is known only from a reveal.
        """
        seq = event["seq"]
        if event.get("hidden"):
            require_condition(
                event.keys().isdisjoint(("request", "result", "outcome")), "it is hidden, yet shown"
            )
            self._proof_statuses.setdefault(seq, ProofStatus.HIDDEN)
            return
        if event["type"] == "action":
            _verify_action_checks(event)
        if "answers" in event:
            self._links.verify_answer(event)
        status = ProofStatus.HIDDEN
        if event.get("concealed"):
            require_condition(event.keys().isdisjoint(("request", "proof")), "it is concealed, yet shown")
            require_condition(
                event["type"] == "action" or "result" not in event, "it is concealed, yet shown"
            )
        else:
            require_condition(
                event["result"]["type"] == event["request"]["type"], "its `result` is of another type"
            )
            if event["request"]["type"] == CHECK_LIST:
                _verify_check_list(event)
            if "reroll" in event:
                self._verify_reroll(event)
            else:
                require_condition("die_sources" not in event, "it keeps dice, but is not a reroll")
                require_condition(
                    event["result"]["supplied"] is ("dice" in event["request"]), "its `supplied` is wrong"
                )
            if event["type"] == "roll":
                self._visible_rolls[seq] = event
            if get_event_checks(event):
                status = self._verify_dice(event, seed_number, spectator_view)

        if "request" in event or get_visible_checks(event):
            self.record_rule_status(seq, verify_rules(event, self._registry))
        if event["type"] == "action" and not get_event_checks(event):
            self._proof_statuses.pop(seq, None)
        elif status is not ProofStatus.HIDDEN or seq not in self._proof_statuses:
            self._proof_statuses[seq] = status

    def record_rule_status(self, seq: int, status: RuleStatus) -> None:
        """Keep the lowest status that any comparison gives event `seq`."""
        self.rule_statuses[seq] = min(status, self.rule_statuses.get(seq, status))

    def count_statuses(self, digested_seqs: Collection[int], last_digest_seq: int) -> Counter[ProofStatus]:
        """Count the rolls. Those outside `digested_seqs` are not proven, whatever their dice."""

        def get_final_status(seq: int, status: ProofStatus) -> ProofStatus:
            if status in _NEEDS_DIGEST and seq not in digested_seqs:
                return ProofStatus.AWAITING_REVEAL if seq > last_digest_seq else ProofStatus.UNCOVERED
            return _STATUS_BY_RULES[self.rule_statuses[seq]] if status is ProofStatus.PROVEN else status

        statuses: dict[int, ProofStatus] = {}
        for seq, status in sorted(self._proof_statuses.items()):
            statuses[seq] = get_final_status(seq, status)
            if seq in self._earlier_seqs:
                # A reroll is proven no further than the dice that it keeps.
                earlier_seq = self._earlier_seqs[seq]
                kept_status = (
                    statuses[earlier_seq] if earlier_seq in self._visible_rolls else ProofStatus.UNCOVERED
                )
                statuses[seq] = max(statuses[seq], kept_status, key=attrgetter("value"))
        return Counter(statuses.values())

    def _verify_reroll(self, event: Json) -> None:
        earlier = self._links.verify_reroll(event, self._visible_rolls)
        if keeps_dice := any(index is not None for index in event["die_sources"]):
            self._earlier_seqs[event["seq"]] = event["reroll"]["seq"]
        if earlier:
            is_supplied = "dice" in event["request"] or (keeps_dice and earlier["result"]["supplied"])
            require_condition(event["result"]["supplied"] is is_supplied, "its `supplied` is wrong")
            self.record_rule_status(event["seq"], verify_die_sources(event, earlier, self._registry))

    def _verify_dice(self, event: Json, seed_number: int, spectator_view: Json | None) -> ProofStatus:
        request, dice = event["request"], get_new_dice(event)
        if "dice" in request:
            faces = request["dice"][: len(dice)] if request.get("allow_unused") else request["dice"]
            require_condition(
                [die["face"] for die in dice] == faces, "its dice are not those that were supplied"
            )
            return ProofStatus.SUPPLIED

        require_condition("proof" in event, "it has dice but no proof")
        seq, proof, member_id = event["seq"], event["proof"], event["member"]["id"]
        require_condition(
            proof["seed"] == seed_number, f"`proof.seed` is not {seed_number}, which was current"
        )
        first_seq = self._seq_by_key.setdefault((seed_number, member_id, event["request_id"]), seq)
        require_condition(first_seq == seq, f"it reuses the key of event {first_seq} under the same seed")
        is_public = spectator_view is not None and not is_redacted(spectator_view)
        salt = proof.get("salt")
        require_condition(not (is_public and salt), "it is public but salted")
        if (seed := self._seeds.get(seed_number)) is None:
            return ProofStatus.AWAITING_REVEAL

        key = derive_dice_key(seed["secret"], member_id, event["request_id"], request, salt)
        source = create_derived_source(key)
        for number, die in enumerate(dice, 1):
            if not 1 <= die["sides"] <= MAX_SIDES:
                raise VerificationError(f"die {number} has an impossible number of sides")
            [face] = source.draw_faces(1, die["sides"])
            if die["face"] != face:
                raise VerificationError(f"die {number} does not show {face}, which its seed gives")
        if salt:
            return ProofStatus.SALTED
        if not is_public:
            return ProofStatus.UNCOVERED
        return ProofStatus.PROVEN if proof["client_key"] is True else ProofStatus.SERVER_KEY


def _verify_check_list(event: Json) -> None:
    """Require that a roll with `checks` repeats their requests, dice, outcomes and summaries."""
    result, checks = event["result"], get_event_checks(event)
    draws: list[Any] = _list_check_draws(checks)
    if "die_sources" in event:
        draws = mark_rerolled_dice(draws, event["die_sources"])
    require_condition(
        checks
        and [check["request"] for check in checks] == event["request"]["checks"]
        and result["dice"] == get_visible_dice(event)
        and all(get_outcome(check) == get_outcome(check["result"]) for check in checks)
        and result["draws"] == draws
        and get_outcome(result) == [CHECK_LIST, "rolled", None]
        and result["summary"] == format_list_summary([check["result"] for check in checks]),
        "its `result` does not follow from its checks",
    )


def _list_check_draws(checks: list[Json]) -> list[Json]:
    offsets = accumulate((len(check["result"]["dice"]) for check in checks), initial=0)
    return [
        draw | {"start": offset + draw["start"]}
        for check, offset in zip(checks, offsets, strict=False)
        for draw in check["result"]["draws"]
    ]


def _verify_action_checks(event: Json) -> None:
    """Require that an action repeats the dice and the outcome of its checks."""
    result, checks, visible = event["result"], get_event_checks(event), get_visible_checks(event)
    if not event.get("concealed"):
        require_condition(
            visible == checks and (checks or "proof" not in event), "it lacks one of its checks"
        )
    require_condition(result["dice"] == get_visible_dice(event), "its dice are not those of its checks")
    require_condition(
        all(get_outcome(check) == get_outcome(check["result"]) for check in visible)
        and (result["success"] is None or (checks and get_outcome(result)[1:] == get_outcome(checks[0])[1:])),
        "its outcome does not follow from its checks",
    )
