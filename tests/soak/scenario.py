"""Rooms in play on several replicas while something fails, and an audit of what each player received."""

from collections import Counter
from contextlib import asynccontextmanager
from math import inf

from tests.support.load_clients import create_rooms, run_players
from tests.support.players import SimulatedPlayer, summarize_event
from tests.support.processes import wait_until_async


class FaultScenario:
    def __init__(self, services, rooms, roll_count):
        self.services, self.roll_count = services, roll_count
        self.tables = create_rooms(services[0].http, rooms, 5)
        self.room_ids = [gm.room_id for gm, *_ in self.tables]
        self.players = [
            SimulatedPlayer(
                member, services, roll_count=inf, interval_seconds=0.2, disconnect_probability=0.01
            )
            for table in self.tables
            for member in table
        ]

    async def wait_for_rolls(self):
        """Wait until every player has `roll_count` more rolls acknowledged."""
        reply_counts = [(player, len(player.replies)) for player in self.players]
        await wait_until_async(
            lambda: all(len(player.replies) >= count + self.roll_count for player, count in reply_counts), 90
        )

    @asynccontextmanager
    async def run_with_fault(self, fault):
        """Play before, during and after the block, then check the guarantees of docs/socket.md."""
        async with run_players(self.players):
            await self.wait_for_rolls()
            yield
            await self.wait_for_rolls()
            for player in self.players:
                player.roll_count = 0
            await wait_until_async(lambda: all(player.is_finished for player in self.players))
            self.logs = {gm.room_id: list(map(summarize_event, gm.get_log())) for gm, *_ in self.tables}
            await wait_until_async(
                lambda: all(
                    player.cursor == self.logs[player.member.room_id][-1][1] for player in self.players
                )
            )
        self._audit_players()
        print(
            f"\n| {fault} | {sum(len(player.replies) for player in self.players):,} | {len(self.lost):,} | "
            f"{self.resynced} of {len(self.players)} | "
            f"{max(player.max_latency_seconds for player in self.players):.1f} s |"
        )
        assert (self.lost, self.resynced) == ([], 0)

    def _audit_players(self):
        self.lost = []
        """The room and the `seq` of each acknowledged roll that is not in the log."""
        self.resynced = sum(player.resync_count > 0 for player in self.players)
        for player in self.players:
            log = self.logs[player.member.room_id]
            assert player.log == log[player.start_seq :], "a player's log differs from the room's"
            room = player.member.get_room()
            assert player.room | {"cursor": room["cursor"]} == room, "a player's copy of the room differs"
            logged_rolls = {(seq, key) for seq, _, key in log}
            for key, reply in player.replies.items():
                if (reply.seq, key) not in logged_rolls:
                    assert reply.resync_count < player.resync_count, (
                        "a player was not notified of a lost roll"
                    )
                    self.lost.append((player.member.room_id, reply.seq))
        for log in self.logs.values():
            assert [seq for seq, *_ in log] == list(range(1, len(log) + 1))
            assert max(Counter(key for *_, key in log if key).values()) == 1, "a roll was duplicated"

    def get_close_codes(self):
        return {code for player in self.players for code in player.close_codes}
