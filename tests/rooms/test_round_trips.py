from contextlib import closing

from redis import Redis as RedisClient

from tests.support.processes import Redis
from tests.support.rooms import TASK, MemberClient, generate_key

# Fewer than 32 events in all, after which the store compresses the log in the background.
ROLLS = 12


def record_room_commands(redis, room_id, send_requests):
    """What clients send about a room meanwhile. The commands inside a script are no trips."""
    with closing(RedisClient.from_url(redis.url)) as client, client.monitor() as monitor:
        send_requests()
        client.echo("done")
        seen = []
        while (command := monitor.next_command())["command"] != "ECHO done":
            if command["client_type"] != "lua" and room_id in command["command"]:
                seen.append(command["command"].split()[0].upper())
        return seen


def test_a_plain_roll_is_one_round_trip_to_redis(start, tmp_path):
    with Redis(tmp_path / "redis") as redis:
        ana = MemberClient.create_room(start(redis_url=redis.url).http).add_member("Ana")
        ana.roll()

        def send_roll():
            for _ in range(ROLLS):
                ana.roll(TASK, generate_key())
                ana.roll({"type": "dice.roll", "expression": "4d6kh3"}, visibility="gm")

        assert record_room_commands(redis, ana.room_id, send_roll) == ["EVALSHA"] * 2 * ROLLS
