"""A session with each kind of roll, action, visibility and reveal, for the verifiers' tests."""

from tests.support.rooms import expect_ok, generate_key
from tests.support.session import ASH, MIRA, ODO, create_session

SKILL_CHECK = {"skill": "mechanics", "difficulty": 15}


def play_session(http):
    """Return each member's client, and the seq of each named event."""
    gm, ann, _ = create_session(http, "worlds-of-legend", house_rules={"twenty_exceeds": True})
    spectator = gm.client.add_member("Cy", spectator=True)
    ann.add_character("mira", MIRA)
    ann.add_character("odo", ODO)
    ann.add_character("ash", ASH)
    gm.add_character("ogre", MIRA, name="Ogre", kind="npc", luck=None)
    gm.add_character("spy", MIRA, name="Spy", visibility="hidden")
    gm.add_character("troll", ASH, name="Troll", kind="npc")
    seqs = {}

    def perform_action(name, player, action, **inputs):
        seqs[name] = player.perform_action(action, key=generate_key(), **inputs)["seq"]

    perform_action("public", ann, "act", character="mira", add_luck=True, **SKILL_CHECK)
    perform_action("undo", gm, "table.undo", seq=seqs["public"])
    perform_action("again", ann, "act", character="mira", add_luck=True, **SKILL_CHECK)
    perform_action("supplied", ann, "act", character="mira", dice=[9, 4], **SKILL_CHECK)
    perform_action("diceless", ann, "we-mortal-legends.take-damage", character="odo", amount=1)
    perform_action("concealed", gm, "act", character="ogre", **SKILL_CHECK)
    perform_action("mixed", gm, "roll-initiative", characters=["mira", "ogre"])
    perform_action("unseen", gm, "act", character="spy", **SKILL_CHECK)
    perform_action("blind", ann, "act", character="mira", hidden="blind", **SKILL_CHECK)
    perform_action("whispered", gm, "act", character="ogre", hidden="gm", **SKILL_CHECK)
    perform_action("attack", ann, "wyrdafel.attack", character="ash", target="troll", weapon="sword")
    perform_action("hit", gm, "wyrdafel.react", character="troll", kind="dodge", modifier=-1000)
    roll = {"type": "dice.roll", "expression": "1d20 + @mechanics >= 15"}
    seqs["roll"] = gm.client.roll(roll, generate_key(), character="ogre")["seq"]
    ann.client.roll(roll, character="mira")
    expect_ok(gm.call("POST", "/seeds"), 201)
    for name in ("blind", "whispered"):
        seqs[f"{name} revealed"] = expect_ok(gm.call("POST", "/reveals", {"seq": seqs[name]}), 201)["seq"]
    perform_action("late", ann, "act", character="mira", **SKILL_CHECK)
    perform_action("late and concealed", gm, "act", character="ogre", **SKILL_CHECK)
    perform_action("late and mixed", gm, "roll-initiative", characters=["mira", "ogre"])
    return {"gm": gm.client, "player": ann.client, "spectator": spectator}, seqs
