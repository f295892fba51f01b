import random
from collections import Counter

import pytest

from dicehall.rooms.core.seed_rotation import MAX_SEED_EVENTS
from tests.support.exports import reveal_seed
from tests.support.rooms import TASK, MemberClient, expect_ok, generate_key


def count_faces_in_log(member):
    """Return the number of visible rolls, and their dice by (roller id, sides, face)."""
    events = (event.get("event", event) for event in member.get_log())
    rolls = {event["seq"]: event for event in events if "result" in event}.values()
    faces = Counter(
        (roll["member"]["id"], die["sides"], die["face"]) for roll in rolls for die in roll["result"]["dice"]
    )
    return len(rolls), faces


def count_faces_in_statistics(member):
    statistics = expect_ok(member.call("GET", "/statistics"))
    faces = {
        (roller["member"]["id"], dice["sides"], face): count
        for roller in statistics["members"]
        for dice in roller["dice"]
        for face, count in enumerate(dice["faces"], 1)
    }
    return statistics["rolls"], Counter({key: count for key, count in faces.items() if count})


def test_statistics_equal_the_visible_log_across_checkpoints_reveals_and_role_changes(gm):
    rng = random.Random(7)
    members, seqs = [gm, gm.add_member("Ana"), gm.add_member("Ben")], []
    for step in range(120):
        member, index = rng.choice(members), rng.choice([1, 2])
        check = {"type": "dice.roll", "expression": rng.choice(["2d6", "1d20+1d4"])}
        seqs.append(member.roll(check, visibility=rng.choice(["public", "gm", "blind", "self"]))["seq"])
        match rng.randrange(12):
            case 0:
                reveal_seed(gm)
            case 1:
                role = rng.choice(["gm", "player"])
                expect_ok(gm.call("PATCH", f"/members/{members[index].id}", {"role": role}))
            case 2:
                members[index] = gm.with_membership(
                    expect_ok(gm.call("POST", f"/members/{members[index].id}/token"), 201)
                )
            case 3 | 4 | 5 | 6:
                assert member.call("POST", "/reveals", {"seq": rng.choice(seqs)}).status_code in (
                    201,
                    403,
                    409,
                )
        if step % 20 == 19:
            for member in members:
                assert count_faces_in_statistics(member) == count_faces_in_log(member)


@pytest.mark.slow
def test_the_seed_rotates_after_many_events_that_draw_no_dice(start, redis):
    gm = MemberClient.create_room(start(redis_url=redis.url).http, physical_dice=True)
    with gm.subscribe() as socket:
        for _ in range(MAX_SEED_EVENTS // 100 + 1):
            for _ in range(100):
                socket.send({"type": "roll", "id": generate_key(), "check": TASK | {"dice": [1, 2, 3]}})
            for _ in range(100):
                socket.receive_frame("reply")
            socket.discard_frames()
    [seed] = expect_ok(gm.call("GET", "/seeds"))["revealed"]
    assert (seed["reason"], seed["log"]["through_seq"]) == ("spent", MAX_SEED_EVENTS + 1)
