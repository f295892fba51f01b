"""Builds the body of a log entry: one view of the event for each audience that sees it differently."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import orjson

from dicehall.rooms.records.cached_room import ANY_GM, ANYONE, Viewer
from dicehall.rooms.records.record_types import EventNotes
from dicehall.rooms.views import audiences
from dicehall.rooms.views.projections import Projection
from dicehall_schemas.base import Json
from dicehall_schemas.rooms import Role, Visibility

type Redactor = Callable[[Viewer], Json | None]
"""Returns an event's fields as a viewer may see them, or None if they may see none."""

_get_viewer = lru_cache(4096)(Viewer)


class RecordChange(NamedTuple):
    projection: Projection
    name: str
    before: Json | None
    after: Json | None


class EventBuilder:
    """Without a `redactor`, everyone sees `fields`.

    `application` is the name of the one that acted for `author`, or empty.
    `insider_ids` are the members whom `redactor` may treat differently from others of their role.
    """

    __slots__ = (
        "_application",
        "_author",
        "_fields",
        "_insider_ids",
        "_is_roll",
        "_reader_ids",
        "_redactor",
        "_type",
        "_visibility",
    )

    def __init__(
        self,
        event_type: str,
        author: Viewer,
        application: str,
        fields: Json,
        redactor: Redactor | None,
        insider_ids: Collection[str],
    ) -> None:
        self._type = event_type
        self._author = author
        self._application = application
        self._fields = fields
        self._redactor = redactor
        self._insider_ids = insider_ids
        self._is_roll = False
        self._reader_ids: Collection[str] = ()
        self._visibility = Visibility.PUBLIC

    def restrict_to(self, member_ids: Collection[str]) -> None:
        """Show the event only to the current generation of each of these members."""
        self._visibility, self._reader_ids = Visibility.SELF, member_ids

    def add_roll_fields(
        self,
        visibility: Visibility,
        label: str | None,
        request_id: str,
        rules_version: int,
        proof: Json | None,
    ) -> None:
        """Make the event a roll or an action. A redacted view has no `proof`, from which dice derive."""
        fields = self._fields
        self._fields = {
            "visibility": visibility,
            "label": label,
            "request_id": request_id,
            **fields,
            "rules_version": rules_version,
        }
        if proof:
            self._fields["proof"] = proof
        self._visibility, self._is_roll = visibility, True
        if visibility is Visibility.SELF:
            self._reader_ids = (self._author.id,)
        if self._redactor:
            self._redactor = partial(_redact_roll, self._redactor, fields, self._fields)

    def serialize_views(
        self,
        members: Mapping[str, Viewer],
        changes: Sequence[RecordChange],
        public_changes: list[Json],
        notes: EventNotes,
        context_fields: Json,
    ) -> bytes:
        """Return a bare view if everyone sees the same and there are no `notes`, or else an envelope."""
        author = self._author
        header = {
            "type": self._type,
            "at": format_current_time(),
            "member": author.profile if author.id else None,
        }
        if self._application:
            header["application"] = self._application
        if not (changes or notes or self._redactor) and self._visibility is Visibility.PUBLIC:
            return orjson.dumps({**header, "changes": public_changes, **self._fields, **context_fields})
        return self._serialize_envelope(header, members, changes, public_changes, notes, context_fields)

    def _serialize_envelope(
        self,
        header: Json,
        members: Mapping[str, Viewer],
        changes: Sequence[RecordChange],
        public_changes: list[Json],
        notes: EventNotes,
        context_fields: Json,
    ) -> bytes:
        hidden = {"visibility": self._visibility, "hidden": True} if self._is_roll else {"hidden": True}

        def serialize_view(viewer: Viewer, sees_roll: bool) -> bytes:
            fields = (self._redactor(viewer) if self._redactor else self._fields) if sees_roll else None
            patch = [
                operation
                for projection, name, before, after in changes
                for operation in projection.compute_changes(name, before, after, viewer)
            ]
            fields = hidden if fields is None else fields | context_fields
            return orjson.dumps({**header, "changes": patch + public_changes, **fields})

        # A plain hidden roll has only two views, whoever the viewer is.
        depends_on_viewer = changes or self._redactor
        plain_views = (
            () if depends_on_viewer else (serialize_view(ANYONE, False), serialize_view(ANYONE, True))
        )
        views: dict[bytes, int] = {}
        indexes: dict[str, int] = {}
        for audience, viewer, sees_roll in self._list_viewers(members, changes):
            view = plain_views[sees_roll] if plain_views else serialize_view(viewer, sees_roll)
            index = views.setdefault(view, len(views))
            if not indexes or index != audiences.get_inherited_value(indexes, audience):
                indexes[audience] = index
        if len(views) == 1 and not notes:
            return next(iter(views))
        return orjson.dumps(
            {"audiences": indexes, "views": list(map(orjson.Fragment, views)), "notes": notes}
        )

    def _list_viewers(
        self, members: Mapping[str, Viewer], changes: Sequence[RecordChange]
    ) -> Iterator[tuple[str, Viewer, bool]]:
        """Yield each audience after its parent, with a viewer in it and whether `visibility` admits them."""
        visibility, author = self._visibility, self._author
        yield audiences.EVERYONE, ANYONE, visibility is Visibility.PUBLIC
        yield audiences.GMS, ANY_GM, visibility is not Visibility.SELF
        insider_ids = {*self._insider_ids, *self._reader_ids}
        if visibility is not Visibility.PUBLIC:
            insider_ids.add(author.id)
            if self._is_roll:
                yield audiences.ON_REVEAL, ANYONE, True
        for projection, name, before, after in changes:
            for record in filter(None, (before, after)):
                insider_ids.update(projection.owners(name, record))

        # The log is never rewritten, so store each insider's view for either role that they may later have.
        for member in filter(None, map(members.get, sorted(insider_ids))):
            is_author, is_reader = member.id == author.id, member.id in self._reader_ids
            # All GMs but its author see the same of a roll, and an action can have 100 insiders.
            for role in (Role.PLAYER,) if self._is_roll and not is_author else (Role.PLAYER, Role.GM):
                # This viewer has the member's id only, as has a token that a GM reissues later.
                viewer = _get_viewer(member.id, member.name, role)
                sees_roll = _can_see_roll(visibility, is_gm=role is Role.GM, is_author=is_author)
                yield audiences.get_member_audience(viewer), viewer, sees_roll
                if is_reader or (is_author and changes):
                    viewer = Viewer(member.id, member.name, role, member.generation, member.saved_rolls_name)
                    yield audiences.get_generation_audience(viewer), viewer, sees_roll or is_reader
                    for sign_in_id in member.sign_in_ids:
                        # A GM has seen these tokens, so they read nothing private that other tokens send.
                        if not is_author or sign_in_id == author.sign_in_id:
                            signed_in = viewer.with_sign_in(sign_in_id)
                            audience = audiences.get_generation_audience(signed_in)
                            yield audience, signed_in, sees_roll or is_reader


def _redact_roll(redactor: Redactor, fields: Json, all_fields: Json, viewer: Viewer) -> Json | None:
    """`redactor` knows only `fields`. `all_fields` also has the roll's options and its proof."""
    if (visible := redactor(viewer)) is None:
        return None
    if visible == fields:
        return all_fields
    options = {name: all_fields[name] for name in ("visibility", "label", "request_id")}
    return options | visible | {"concealed": True}


def _can_see_roll(visibility: Visibility, *, is_gm: bool, is_author: bool) -> bool:
    match visibility:
        case Visibility.PUBLIC:
            return True
        case Visibility.GM:
            return is_gm or is_author
        case Visibility.BLIND:
            return is_gm
        case Visibility.SELF:
            # Only the current generation of a reader does.
            return False


def format_current_time() -> str:
    """Return the time in ISO 8601, in UTC and to the millisecond."""
    return _format_millisecond(time.time_ns() // 1_000_000)


@lru_cache(1)
def _format_millisecond(milliseconds: int) -> str:
    return f"{_format_second(milliseconds // 1_000)}.{milliseconds % 1_000:03}Z"


@lru_cache(1)
def _format_second(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))
