"""Verifies the links between events: of a reroll to its roll, and of an answer to its request."""

from collections import Counter
from collections.abc import Mapping

from dicehall.engine.check_lists import omit_supplied_dice
from dicehall.fairness.event_views import is_same_json
from dicehall.fairness.report import require_condition
from dicehall_schemas.base import Json
from dicehall_schemas.roll_requests import RollRequestChange
from dicehall_schemas.rooms import Role

# The answerer, their sheet or the room supplies these inputs.
_OPEN_INPUTS = frozenset({"character", "variables", "house_rules"})


class LinkVerifier:
    """A link to an event that is trimmed or hidden is not verified."""

    def __init__(self) -> None:
        self._requests: dict[int, Json] = {}
        self._cancellation_seqs: dict[int, int] = {}
        self._answer_seqs: dict[tuple[int, str], int] = {}
        self._reroll_seqs: dict[int, int] = {}
        self._granted_seqs: Counter[int] = Counter()

    def add_request_event(self, event: Json) -> None:
        if event.get("change") == RollRequestChange.OPENED:
            request = event["roll_request"]
            is_consistent = request["seq"] == event["request_seq"] == event["seq"]
            require_condition(
                is_consistent and request["member"] == event["member"], "its request is of another event"
            )
            self._requests[event["seq"]] = request
        elif event.get("change") == RollRequestChange.CANCELLED:
            self._cancellation_seqs[event["request_seq"]] = event["seq"]

    def add_grant_event(self, event: Json) -> None:
        require_condition(event["member"]["role"] == Role.GM, "it is a grant by a member who is not a GM")
        self._granted_seqs[event["roll_seq"]] += 1

    def verify_answer(self, event: Json) -> None:
        seq, member = event["answers"], event["member"]
        require_condition(0 < seq < event["seq"], "it answers an event that is not earlier")
        if (request := self._requests.get(seq)) is None:
            return
        is_from_player = request["member"]["role"] != Role.GM
        is_addressed = member["role"] == Role.GM if is_from_player else member["id"] in request["to"]
        require_condition(is_addressed, f"request {seq} is not addressed to its member")
        first_seq = self._answer_seqs.setdefault((seq, "" if is_from_player else member["id"]), event["seq"])
        is_cancelled = self._cancellation_seqs.get(seq, event["seq"]) < event["seq"]
        require_condition(first_seq == event["seq"] and not is_cancelled, f"request {seq} was already closed")
        if logged := event.get("request"):
            requested = request.get("checks") or [request.get("check") or request.get("action") or {}]
            pairs = zip(requested, logged.get("checks", [logged]), strict=False)
            # A GM may amend the inputs of a player's request.
            has_inputs = is_from_player or all(_has_inputs(*pair) for pair in pairs)
            is_same = logged["type"] == request["roll_type"] and has_inputs
            require_condition(is_same, f"its inputs are not those of request {seq}")

    def verify_reroll(self, event: Json, visible_rolls: Mapping[int, Json]) -> Json | None:
        """Verify an unredacted reroll. Return the roll that it follows, if `visible_rolls` has it."""
        link, sources, dice = event["reroll"], event["die_sources"], event["result"]["dice"]
        require_condition(0 < link["seq"] < event["seq"], "it rerolls an event that is not earlier")
        require_condition(len(sources) == len(dice), "its `die_sources` do not match its dice")
        is_only_reroll = self._reroll_seqs.setdefault(link["seq"], event["seq"]) == event["seq"]
        require_condition(is_only_reroll, f"event {link['seq']} was already rerolled")
        if (earlier := visible_rolls.get(link["seq"])) is None:
            return None
        earlier_link = earlier.get("reroll", {"first_seq": earlier["seq"], "number": 0})
        require_condition(
            (link["first_seq"], link["number"]) == (earlier_link["first_seq"], earlier_link["number"] + 1)
            and is_same_json(_select_inputs(event), _select_inputs(earlier)),
            f"it is not the same roll as event {link['seq']}",
        )
        self._verify_grant_count(event, visible_rolls)
        earlier_dice, indexes = earlier["result"]["dice"], event["dice_indexes"]
        kept = [(index, die) for index, die in zip(sources, dice, strict=True) if index is not None]
        all_indexes = [*indexes, *(index for index, _ in kept)]
        require_condition(
            len(set(all_indexes)) == len(all_indexes)
            and all(0 <= index < len(earlier_dice) for index in all_indexes)
            and all(_get_face(die) == _get_face(earlier_dice[index]) for index, die in kept),
            f"its kept dice are not those of event {link['seq']}",
        )
        return earlier

    def _verify_grant_count(self, event: Json, visible_rolls: Mapping[int, Json]) -> None:
        number, roll, grant_count = event["reroll"]["number"], event, 0
        while "reroll" in roll:
            if (earlier := visible_rolls.get(roll["reroll"]["seq"])) is None:
                return
            roll, grant_count = earlier, grant_count + self._granted_seqs[earlier["seq"]]
        require_condition(number <= grant_count + 1, "no GM allowed this reroll")


def _select_inputs(roll: Json) -> list[object]:
    options = [roll.get(name) for name in ("visibility", "label", "character")]
    return [roll["member"]["id"], omit_supplied_dice(roll["request"]), *options]


def _get_face(die: Json) -> tuple[int, int]:
    return die["sides"], die["face"]


def _has_inputs(requested: Json, logged: Json) -> bool:
    """Compare the inputs that both have. A sheet's value replaces one that names a variable."""
    fixed_names = (requested.keys() & logged.keys()) - _OPEN_INPUTS
    return all(
        is_same_json(requested[name], logged[name]) or (name != "expression" and "@" in str(requested[name]))
        for name in fixed_names
    )
