"""A room rebuilt from the `changes` of its events, where part of the initial state may be unknown."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from typing import Any, Final

from dicehall.errors import format_pointer
from dicehall.fairness.event_views import is_same_json
from dicehall.fairness.report import require_condition
from dicehall_schemas.base import Json

ABSENT: Final = object()
"""The value of a key that is known not to exist."""


class PartialNode(dict[str, Any]):
    """An object or an array of which only these keys or indexes are known."""


class RoomReplica:
    def __init__(self, initial: PartialNode) -> None:
        self._root = initial

    def apply_changes(self, changes: Iterable[Json]) -> None:
        for change in changes:
            *parents, key = parse_pointer(change["path"])
            node: Any = self._root
            for token in parents:
                if isinstance(node, PartialNode):
                    node = node.setdefault(token, PartialNode())
                else:
                    node = node[int(token) if isinstance(node, list) else token]
            _apply_operation(node, key, change)

    def get_value(self, *keys: str) -> Any:
        """Return the value under `keys`: JSON, `ABSENT`, or a `PartialNode` if it is not fully known."""
        node: Any = self._root
        for key in keys:
            if node is not ABSENT:
                node = node.get(key, PartialNode() if isinstance(node, PartialNode) else ABSENT)
        return node

    def forget_value(self, *keys: str) -> None:
        """Make the value under `keys` unknown. Its parent must be a `PartialNode`."""
        self.get_value(*keys[:-1]).pop(keys[-1], None)

    def compare_snapshot(self, snapshot: Json, *, allow_extra_keys: bool) -> list[str]:
        """Require that `snapshot` has each known value. Return the pointers to its other values."""
        return list(_compare_node(self._root, snapshot, "", allow_extra_keys))


def parse_pointer(pointer: str) -> list[str]:
    root, *tokens = pointer.split("/")
    require_condition(not root, "a `path` in its `changes` is not a JSON Pointer")
    return [token.replace("~1", "/").replace("~0", "~") for token in tokens]


def _apply_operation(node: Any, key: str, change: Json) -> None:
    operation = change["op"]
    require_condition(operation in ("add", "replace", "remove"), "an `op` in its `changes` is unknown")
    value = ABSENT if operation == "remove" else deepcopy(change["value"])
    if isinstance(node, list):
        index = int(key)
        require_condition(
            0 <= index < len(node) + (operation == "add"), "an index in its `changes` is out of range"
        )
        node[index : index + (operation != "add")] = [] if value is ABSENT else [value]
    elif not isinstance(node, PartialNode):
        require_condition(operation == "add" or key in node, "its `changes` name a value that does not exist")
        node[key] = value
        if value is ABSENT:
            del node[key]
    elif key.isdecimal() and operation != "replace":
        # The node may be an array, whose later items have now moved.
        for moved in [name for name in node if name.isdecimal() and int(name) >= int(key)]:
            del node[moved]
        if value is not ABSENT:
            node[key] = value
    else:
        node[key] = value


def _compare_node(expected: Any, actual: Any, pointer: str, allow_extra_keys: bool) -> Iterator[str]:
    reason = f"the `room` snapshot differs at {pointer!r} from the replayed `changes`"
    if not isinstance(expected, dict):
        is_absent = expected is ABSENT or actual is ABSENT
        require_condition(expected is actual if is_absent else is_same_json(expected, actual), reason)
        return
    is_partial = isinstance(expected, PartialNode)
    if is_partial and isinstance(actual, list):
        actual = {str(index): item for index, item in enumerate(actual)}
    require_condition(isinstance(actual, dict), reason)
    for key in expected | actual:
        child = pointer + format_pointer([key])
        value = expected.get(key, ABSENT)
        if (allow_extra_keys and value is ABSENT) or (is_partial and key not in expected):
            yield child
        else:
            yield from _compare_node(value, actual.get(key, ABSENT), child, allow_extra_keys)
