"""Reading one view of an event, and comparing two views of the same event."""

from dicehall.fairness.derivation import serialize_canonical
from dicehall.fairness.report import require_condition
from dicehall_schemas.base import Json
from dicehall_schemas.check_lists import CHECK_LIST
from dicehall_schemas.session import CheckOutcome

_HEADER_FIELDS = ("seq", "cursor", "type", "at", "member", "application", "visibility")
_UNIFORM_TYPES = frozenset(
    {"room", "member", "seed", "reveal", "undo", "roll", "action", "message_removal", "reroll_grant"}
)
"""The event types whose unredacted views differ only in `changes`."""


def is_same_json(left: object, right: object) -> bool:
    """Compare as JSON values, where `true` is not 1."""
    return left is right or serialize_canonical(left) == serialize_canonical(right)


def is_redacted(view: Json) -> bool:
    return bool(view.get("hidden") or view.get("concealed"))


def get_event_checks(view: Json) -> list[Json]:
    """Return the checks in `view`. A concealed check has no `request` or `result`."""
    if view["type"] == "roll":
        result = view.get("result")
        return [] if result is None else list(result["checks"]) if result["type"] == CHECK_LIST else [view]
    return list(view.get("result", {}).get("checks", ())) if view["type"] == "action" else []


def get_visible_checks(view: Json) -> list[Json]:
    return [check for check in get_event_checks(view) if "result" in check]


def get_visible_dice(view: Json) -> list[Json]:
    return [die for check in get_event_checks(view) if "result" in check for die in check["result"]["dice"]]


def get_new_dice(view: Json) -> list[Json]:
    """Return the visible dice, apart from those that a reroll keeps."""
    dice = get_visible_dice(view)
    if (sources := view.get("die_sources")) is None:
        return dice
    return [die for die, index in zip(dice, sources, strict=True) if index is None]


def get_outcome(result: Json) -> list[object]:
    return [result[name] for name in CheckOutcome.model_fields]


def verify_views_agree(fuller: Json, lesser: Json) -> None:
    """Require that `fuller` shows everything that `lesser` shows, apart from `changes`."""
    is_uniform = lesser["type"] in _UNIFORM_TYPES and not is_redacted(lesser)
    names = sorted((fuller.keys() | lesser.keys()) - {"changes"}) if is_uniform else _HEADER_FIELDS
    for name in names:
        require_condition(
            is_same_json(fuller.get(name), lesser.get(name)), f"two views of it disagree on `{name}`"
        )
    if lesser["type"] == "message" and not is_redacted(lesser):
        is_same = fuller.get("content_sha256") == lesser["content_sha256"] and "to" not in fuller
        require_condition(is_same, "two views of it disagree on its content")
    if lesser["type"] == "roll_request" and not is_redacted(lesser):
        shown = lesser.get("roll_request", {}) | {"concealed": None}
        require_condition(
            all(fuller[name] == lesser[name] for name in ("change", "request_seq"))
            and shown.items() <= (fuller.get("roll_request", {}) | {"concealed": None}).items(),
            "two views of it disagree on its request",
        )
    if lesser.get("concealed"):
        check_pairs = zip(get_event_checks(fuller), get_event_checks(lesser), strict=False)
        require_condition(
            _get_public_fields(fuller) == _get_public_fields(lesser)
            and all(part.items() <= check.items() for check, part in check_pairs),
            "two views of it disagree on its label, character or outcome",
        )


def _get_public_fields(view: Json) -> list[object]:
    """Return what even a concealed view shows of a roll or an action."""
    result = view.get("outcome") or view.get("result")
    fields = [
        view.get(name)
        for name in ("label", "metadata", "answers", "secret", "reroll", "request_id", "character")
    ]
    return [*fields, result and get_outcome(result), view["type"] == "action" and len(get_event_checks(view))]
