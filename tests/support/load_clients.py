"""Rooms full of players."""

import asyncio
import resource
from contextlib import asynccontextmanager
from itertools import batched

from tests.support.processes import wait_until_async
from tests.support.rooms import MemberClient


def create_rooms(http, rooms, size):
    """For each new room its members' clients, the GM's first."""
    gms = [MemberClient.create_room(http, gm_name=f"GM {room}") for room in range(rooms)]
    return [
        [gm, *(gm.add_member(f"Player {room}.{n}") for n in range(1, size))] for room, gm in enumerate(gms)
    ]


@asynccontextmanager
async def run_players(players):
    """The players are connected, and play until the block ends. One that fails ends it."""
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    async with asyncio.TaskGroup() as group:
        tasks = []
        for wave in batched(players, 100, strict=False):
            tasks += [group.create_task(player.run()) for player in wave]
            await wait_until_async(lambda wave=wave: all(player.connection_count for player in wave))
        yield
        for task in tasks:
            task.cancel()
