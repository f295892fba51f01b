"""The random tables that a GM stores in a room."""

import asyncio
from collections import OrderedDict
from collections.abc import Iterable
from functools import partial

from dicehall.errors import ProblemError
from dicehall.random_tables.commitments import CommittedTable
from dicehall.random_tables.compiler import Row, compile_table
from dicehall.random_tables.nesting import MAX_REACHABLE_TABLES, reject_cycles, validate_roll_size
from dicehall.rooms.commands.saved_roll_records import iterate_table_names, unshare_saved_rolls
from dicehall.rooms.core.idempotency import IdempotencyInfo
from dicehall.rooms.core.record_reader import RecordReader
from dicehall.rooms.core.service import CommitResult, RoomService
from dicehall.rooms.core.tokens import generate_salt
from dicehall.rooms.core.transaction import Transaction
from dicehall.rooms.records.cached_room import ANYONE, Principal, Viewer
from dicehall.rooms.views.projections import Projection
from dicehall.store.protocol import Key, StoreUnavailableError
from dicehall_schemas.base import Json, slugify
from dicehall_schemas.stored_rule_summaries import RandomTableVisibility
from dicehall_schemas.stored_rules import MAX_STORED_TABLES, StoredRandomTable, StoredRuleChange

# One record lists every table by slug, so that two concurrent writes cannot form a cycle.
_INDEX_KEY: Key = ("random_table_index", "index")
# The rows of each table, named by its commitment. Such a record never changes.
_GROUP = "random_tables"
_MAX_CACHED_TABLES = 64
_cached_tables: OrderedDict[str, CommittedTable] = OrderedDict()


def _can_see_name(entry: Json, viewer: Viewer) -> bool:
    return viewer.is_gm or entry["visibility"] != RandomTableVisibility.HIDDEN


def _can_read_rows(entry: Json, viewer: Viewer) -> bool:
    return viewer.is_gm or entry["visibility"] == RandomTableVisibility.OPEN


def _summarize_tables(index: Json | None, viewer: Viewer) -> Json:
    return {
        entry["name"]: {"visibility": entry["visibility"], "expression": entry["expression"]}
        for entry in (index or {}).values()
        if _can_see_name(entry, viewer)
    }


def _project_index(_name: str, index: Json | None, viewer: Viewer) -> Json:
    return {"random_tables": summaries} if (summaries := _summarize_tables(index, viewer)) else {}


RANDOM_TABLES_PROJECTION = Projection(
    group=_INDEX_KEY[0], path=(), view=_project_index, names=lambda _viewer: (_INDEX_KEY[1],)
)


async def store_table(
    rooms: RoomService, principal: Principal, name: str, body: StoredRandomTable | None, key: str | None
) -> CommitResult:
    """Store `body` under `name`, or delete that name if `body` is None."""
    principal.member.require_gm("change the room's random tables")
    salt = generate_salt()
    table = await asyncio.to_thread(_commit_table, name, body, salt) if body else None

    async def apply_command(transaction: Transaction) -> None:
        transaction.member.require_gm("change the room's random tables")
        index = dict(await transaction.read_record(_INDEX_KEY) or {})
        entry = previous = index.pop(slugify(name), None)
        fields: Json = {"change": StoredRuleChange.STORED if table else StoredRuleChange.DELETED}
        if previous:
            fields["replaced_commitment"] = previous["commitment"]
            await transaction.load_records([(_GROUP, previous["commitment"])])
            transaction.put_record((_GROUP, previous["commitment"]), None)
        if body and table:
            kept_visibility = previous["visibility"] if previous else RandomTableVisibility.NAME_ONLY
            entry = _add_to_index(index, table, body.visibility or kept_visibility)
            fields["commitment"] = table.commitment
            transaction.put_record(
                (_GROUP, table.commitment), {"salt": salt, "rows": list(map(list, table.rows))}
            )
        if entry is None:
            raise _create_no_such_table_error(None)
        if previous and _can_see_name(previous, ANYONE) and not _can_see_name(entry, ANYONE):
            await unshare_saved_rolls(transaction, partial(_names_table, slug=slugify(name)))
        transaction.put_record(_INDEX_KEY, index or None)
        transaction.set_event(
            "random_table",
            fields,
            lambda viewer: fields | {"name": entry["name"]} if _can_see_name(entry, viewer) else fields,
        )

    content = body and body.model_dump(mode="json", exclude_defaults=True)
    idempotency = IdempotencyInfo.from_content(key, "random_table", name, content)
    return await rooms.commit(principal, idempotency, apply_command)


def _names_table(stored_roll: Json, slug: str) -> bool:
    return any(slugify(name) == slug for name, _ in iterate_table_names(stored_roll))


def _commit_table(name: str, body: StoredRandomTable, salt: str) -> CommittedTable:
    table = compile_table(body)
    validate_roll_size(table, {})
    return CommittedTable(name, table.expression, table.rows, salt)


def _add_to_index(index: Json, table: CommittedTable, visibility: str) -> Json:
    if len(index) >= MAX_STORED_TABLES:
        raise ProblemError("limit", f"A room stores at most {MAX_STORED_TABLES} random tables.", 409)
    _limit_reachable_tables(len(table.nested_names) + 1)
    entry = index[slugify(table.name)] = {
        "name": table.name,
        "visibility": visibility,
        "expression": table.expression,
        "commitment": table.commitment,
        "nested": table.nested_names,
    }
    reject_cycles(
        {slug: other["nested"] for slug, other in index.items()},
        {slug: other["name"] for slug, other in index.items()},
    )
    return entry


def _limit_reachable_tables(count: int) -> None:
    if count > MAX_REACHABLE_TABLES:
        detail = f"A table and all its nested tables may be at most {MAX_REACHABLE_TABLES} tables."
        raise ProblemError("limit", detail)


async def list_tables(reader: RecordReader) -> Json:
    return {"random_tables": _summarize_tables(await reader.read_record(_INDEX_KEY), reader.member)}


async def get_table_entry(reader: RecordReader, name: str, pointer: str | None) -> Json:
    """Return the index entry of `name`. To a player, a hidden table is the same as a missing one."""
    entry: Json | None = (await reader.read_record(_INDEX_KEY) or {}).get(slugify(name))
    if entry is None or not _can_see_name(entry, reader.member):
        raise _create_no_such_table_error(pointer)
    return entry


async def reject_hidden_tables(reader: RecordReader, stored_roll: Json) -> None:
    """Raise if `stored_roll`, which players will see, names a hidden table."""
    for name, pointer in iterate_table_names(stored_roll):
        entry = (await reader.read_record(_INDEX_KEY) or {}).get(slugify(name))
        if entry and not _can_see_name(entry, ANYONE):
            detail = f"Players would see this roll, and the table {entry['name']!r} is hidden."
            raise ProblemError("mixed-secrecy", detail, 409, pointer=pointer)


async def get_table(reader: RecordReader, name: str, pointer: str | None = None) -> Json:
    """Return the table as `PUT` accepts it, if the member may read its rows."""
    entry = await get_table_entry(reader, name, pointer)
    if not _can_read_rows(entry, reader.member):
        raise ProblemError("concealed", "Only a GM may see this table's rows or odds.", 403, pointer=pointer)
    rows = [row._asdict() for row in (await _load_table(reader, entry)).rows]
    return {field: entry[field] for field in ("name", "visibility", "expression")} | {"rows": rows}


async def can_read_all_rows(reader: RecordReader, slugs: Iterable[str]) -> bool:
    index = await reader.read_record(_INDEX_KEY) or {}
    return all(_can_read_rows(index[slug], reader.member) for slug in slugs)


async def load_reachable_tables(reader: RecordReader, names: Iterable[str]) -> dict[str, CommittedTable]:
    """Return the tables of `names` and all that they nest, by slug, whatever their visibility."""
    index = await reader.read_record(_INDEX_KEY) or {}
    tables: dict[str, CommittedTable] = {}
    pending_names = list(names)
    while pending_names:
        if (slug := slugify(name := pending_names.pop())) in tables:
            continue
        if slug not in index:
            subject = f"The nested table {name!r}" if reader.member.is_gm else "A nested table"
            raise ProblemError("no-such-table", f"{subject} is not stored in this room.", 404)
        _limit_reachable_tables(len(tables) + 1)
        tables[slug] = await _load_table(reader, index[slug])
        pending_names += index[slug]["nested"].values()
    return tables


async def _load_table(reader: RecordReader, entry: Json) -> CommittedTable:
    commitment = entry["commitment"]
    if (table := _cached_tables.pop(commitment, None)) is None:
        if (record := await reader.read_record((_GROUP, commitment))) is None:
            # A concurrent request replaced the table after the index was read.
            raise StoreUnavailableError
        rows = [Row(*row) for row in record["rows"]]
        table = await asyncio.to_thread(
            CommittedTable, entry["name"], entry["expression"], rows, record["salt"]
        )
    _cached_tables[commitment] = table
    if len(_cached_tables) > _MAX_CACHED_TABLES:
        _cached_tables.popitem(last=False)
    return table


def _create_no_such_table_error(pointer: str | None) -> ProblemError:
    return ProblemError("no-such-table", "The room has no random table of that name.", 404, pointer=pointer)
