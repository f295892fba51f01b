"""The records that hold saved rolls: one for each member, and one that the room shares."""

from collections.abc import Callable, Iterator
from itertools import count

from dicehall.errors import ProblemError
from dicehall.rooms.core.transaction import Transaction
from dicehall_schemas.base import Json, slugify
from dicehall_schemas.rooms import MAX_SAVED_ROLLS, SavedRollScope

SAVED_ROLLS = "saved"
SHARED = SavedRollScope.ROOM.value

# A name has at most 80 characters, and this leaves space for a number.
_MAX_STEM_LENGTH = 76


def find_stored_name(rolls: Json, name: str) -> str | None:
    return next((stored_name for stored_name in rolls if slugify(stored_name) == slugify(name)), None)


def iterate_table_names(roll: Json) -> Iterator[tuple[str, str]]:
    """Yield each `table_name` in the stored form of a roll or an action, with its JSON Pointer."""
    requests = {f"/checks/{index}": check for index, check in enumerate(roll.get("checks", ()))}
    requests |= {f"/{field}": roll[field] for field in ("check", "template", "action") if field in roll}
    for pointer, request in requests.items():
        if name := request.get("table_name"):
            yield str(name), f"{pointer}/table_name"


async def unshare_saved_rolls(transaction: Transaction, should_unshare: Callable[[Json], bool]) -> None:
    """Move each of the room's saved rolls that satisfies `should_unshare` to the sender's own."""
    shared_key, own_key = (SAVED_ROLLS, SHARED), (SAVED_ROLLS, transaction.member.saved_rolls_name)
    shared_rolls = dict(await transaction.read_record(shared_key) or {})
    if not (names := [name for name, roll in shared_rolls.items() if should_unshare(roll)]):
        return
    own_rolls = dict(await transaction.read_record(own_key) or {})
    if (excess := len(own_rolls) + len(names) - MAX_SAVED_ROLLS) > 0:
        detail = (
            f"This would move {len(names)} of the room's saved rolls, such as {names[0]!r}, to your own, "
            f"and a member keeps at most {MAX_SAVED_ROLLS}. Delete {excess} of your own first."
        )
        raise ProblemError("limit", detail, 409)
    for name in names:
        own_rolls[_choose_unused_name(own_rolls, name)] = shared_rolls.pop(name)
    transaction.put_record(shared_key, shared_rolls)
    transaction.put_record(own_key, own_rolls)


def _choose_unused_name(rolls: Json, name: str) -> str:
    used_slugs = set(map(slugify, rolls))
    if slugify(name) not in used_slugs:
        return name
    candidates = (f"{name[:_MAX_STEM_LENGTH]} {number}" for number in count(2))
    return next(candidate for candidate in candidates if slugify(candidate) not in used_slugs)
