"""Uses the typed API as an application would. Each scenario makes its own assertions."""

import asyncio
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

from dicehall_sdk import AsyncDicehall, Dicehall, DicehallError, RoomClient, models

SCENARIO, URL = sys.argv[1:]
D6 = models.DiceRoll(expression="1d6")


async def wait_until(condition: Callable[[], object]) -> None:
    while not condition():  # noqa: ASYNC110
        await asyncio.sleep(0.005)


@contextmanager
def expect_error(**expected: object) -> Iterator[list[DicehallError]]:
    errors: list[DicehallError] = []
    try:
        yield errors
    except DicehallError as error:
        errors.append(error)
    assert [{name: getattr(error, name) for name in expected} for error in errors] == [expected], errors


class RoomFixture:
    """A new room, its GM's calls, and their room client with the events that it delivered."""

    client: RoomClient

    def __init__(self, dicehall: AsyncDicehall, room: models.CreatedRoom) -> None:
        self.dicehall, self.id, self.token, self.invite = dicehall, room.id, room.token, room.invite
        self.gm = dicehall.with_token(room.token)
        self.events: list[models.Event] = []

    async def join_room(self, name: str) -> models.Membership:
        return await self.dicehall.members.join_room(room_id=self.id, name=name, invite=self.invite)


@asynccontextmanager
async def open_room() -> AsyncIterator[RoomFixture]:
    async with AsyncDicehall(URL) as dicehall:
        rules = models.RoomHouseRules(nearest_miss_wins=True)
        room = RoomFixture(dicehall, await dicehall.rooms.create_room(name="Friday", house_rules=rules))
        client = dicehall.connect(room.id, room.token, on_event=room.events.append)
        async with client as room.client:
            yield room


async def resolve_checks() -> None:
    with Dicehall(f"{URL}/") as dicehall:
        task = dicehall.legion.task(attribute=5, skills=[3], dice=[2, 1, 4])
        assert (task.outcome, task.margin) == (models.LegionTaskOutcome.SUCCESS, 1)
        assert dicehall.dice.roll(expression="2d6+1", dice=[3, 4]).total == 8
        assert not dicehall.worlds_of_legend.action(attribute_die=models.WorldsOfLegendDie(8)).supplied
        assert dicehall.we_mortal_legends.check(attribute=12, dice=[3]).success
        chance = dicehall.legion.task_odds(attribute=8).success
        assert chance
        assert chance.fraction == "7/27"

        games = dicehall.all_games.list_games().games
        examples = [check.example | {"type": check.type} for game in games for check in game.checks]
        batch = models.Batch.model_validate({"checks": examples})
        results = dicehall.all_games.resolve_checks(body=batch).results
        assert [result.type for result in results] == [example["type"] for example in examples]
        assert not any(
            isinstance(result, models.UnknownCheckResult) or result.model_extra for result in results
        )

        with expect_error(status=422, code="too-few-dice") as errors:
            dicehall.legion.task(attribute=5, dice=[])
        needs = errors[0].problem.needs
        assert needs
        assert (needs.count, needs.sides, needs.label) == (3, 6, "task")
        with expect_error(status=422) as errors:
            dicehall.legion.task(body=models.LegionTaskInputs.model_validate({"attribute": 5, "skils": [3]}))
        assert "skills" in str(errors[0])


async def play_session() -> None:
    async with (
        open_room() as room,
        room.dicehall.connect(room.id, (await room.join_room("Ana")).token) as player_client,
    ):
        client, player = room.client, player_client.calls
        sheet = models.LegionSheet(name="Vera", attributes={"Strength": 5}, skills={"a/b~c": 1, "Climb": 2})
        stored = await player.session.put_character(room_id=room.id, character_id="vera", body=sheet)
        assert await player.session.put_character(room_id=room.id, character_id="vera", body=stored) == stored
        ogre = sheet.model_copy(update={"kind": models.CharacterKind.NPC})
        await room.gm.session.put_character(room_id=room.id, character_id="ogre", body=ogre)
        await player.session.patch_character(
            room_id=room.id, character_id="vera", body={"skills": {"a/b~c": None}}
        )

        acted = await player_client.act(models.LegionTaskAction(character="vera", attribute="strength"))
        assert acted.type == "action"
        assert acted.result
        assert isinstance(acted.result.checks[0].result, models.LegionTaskResult)
        blind = await player_client.roll(D6, visibility=models.Visibility.BLIND)
        assert (blind.hidden, blind.result) == (True, None)
        day = await client.act(models.TableAdvanceClockAction(days=2))
        assert client.room.session.clock.day == 3
        assert isinstance(await client.act(models.TableUndoAction(seq=day.seq)), models.UndoEvent)
        with expect_error(status=422):
            await player_client.roll(models.DiceRoll(expression="2d"))
        with expect_error(status=413):
            await player_client.roll(D6, label="é" * 40_000)

        last = await room.gm.log.reveal_seed(room_id=room.id)
        await wait_until(
            lambda: player_client.cursor == client.cursor == last.cursor and len(player_client.online) == 2
        )
        assert player_client.room == await player.rooms.get_room(room_id=room.id)
        assert client.room == await room.gm.rooms.get_room(room_id=room.id)
        ogre_view = player_client.room.session.characters["ogre"]
        assert ogre_view.game == "legion"
        assert ogre_view.attributes is None
        assert (await player.log.export_room(room_id=room.id)).events[-1] == last


async def play_custom_game() -> None:
    async with open_room() as room:
        gm, client = room.gm, room.client
        sheet = models.CustomSheet.model_validate(
            {"name": "Kit", "counters": {"hp": {"value": 7, "maximum": 10}}}
        )
        await gm.session.put_character(room_id=room.id, character_id="kit", body=sheet)
        await client.act(models.TableAdjustCounterAction(character="kit", counter="hp", by=-3))
        kit = client.room.session.characters["kit"]
        assert kit.game == "custom"
        assert kit.counters
        assert kit.counters["hp"].value == 4

        steps, outcomes = (
            [models.DefinitionStep(name="fate", expression="4dF")],
            [models.DefinitionOutcome(id="rolled")],
        )
        definition = models.CheckDefinition(name="Luck", steps=steps, outcomes=outcomes)
        await gm.definitions_and_tables.store_definition(room_id=room.id, name="Luck", body=definition)
        luck = (await client.roll(models.CustomCheck(definition_name="Luck"))).result
        assert luck
        assert [(draw.count, draw.label, draw.kind) for draw in luck.draws or ()] == [(4, "fate", "fate")]
        table = models.StoredRandomTable(text="1-6 Wolves")
        await gm.definitions_and_tables.store_random_table(room_id=room.id, name="Road", body=table)
        road = (await client.roll(models.CustomTable(table_name="Road"))).result
        assert isinstance(road, models.CustomTableResult)
        assert road.text == "Wolves"
        assert (await gm.blades_in_the_dark.action(pool=2, dice=[6, 6])).outcome == "critical"

        message = await gm.messages.send_message(room_id=room.id, text="Run!", character="kit")
        page = await gm.log.list_events(room_id=room.id, type="message,action", character="kit")
        assert (len(page.events), page.events[-1]) == (2, message)
        assert "Wolves" in await gm.log.export_transcript(
            room_id=room.id, format=models.ExportFormat.MARKDOWN
        )


async def omit_unset_fields() -> None:
    async with open_room() as room:
        secret = models.Visibility.GM
        await room.gm.rolls.save_roll(
            room_id=room.id, scope="mine", name="Sneak / hide?", check=D6, visibility=secret
        )
        assert (await room.client.roll(saved="sneak / hide?")).visibility == secret
        task = models.LegionTask(attribute=5)
        request = (await room.gm.rolls.create_roll(room_id=room.id, check=task)).request
        assert request == models.LegionTask(
            attribute=5, house_rules=models.LegionHouseRules(nearest_miss_wins=True)
        )
        await room.gm.rooms.update_room(room_id=room.id, body=models.RoomUpdate(name="Saturday"))
        assert (await room.gm.rooms.get_room(room_id=room.id)).house_rules == {"nearest_miss_wins": True}


async def decode_unknown_types() -> None:
    async with open_room() as room:
        await room.join_room("Ana")
        await room.gm.request_raw("POST", f"{URL}/v1/rooms/{room.id}/seeds")
        toss = models.RollRequest.model_validate({"check": {"type": "coin.toss", "curse": ""}})
        first = await room.gm.rolls.create_roll(room_id=room.id, body=toss)
        assert isinstance(first.request, models.UnknownCheck)
        result = (await room.client.roll(first.request)).result
        assert isinstance(result, models.UnknownCheckResult)
        assert (str(result.type), result.dice[0].sides) == ("coin.toss", 2)
        assert [str(event.type) for event in room.events] == ["member", "omen", "roll", "roll"]
        assert (room.client.room.seed.number, room.client.room.members[1].role.value) == (2, "herald")
        assert (await room.gm.log.list_events(room_id=room.id)).events[1:] == room.events


async def repeat_logged_check_list() -> None:
    async with open_room() as room:
        first = await room.client.roll(checks=[models.LegionTask(attribute=5), D6])
        assert isinstance(first.request, models.CheckList)
        second = await room.client.roll(first.request, label="Again")
        assert (second.seq, second.label, second.request) == (first.seq + 1, "Again", first.request)


async def roll_saved_action() -> None:
    async with open_room() as room:
        action = models.TableAdvanceClockAction(hours=1)
        await room.gm.rolls.save_roll(room_id=room.id, scope="mine", name="Wait", action=action)
        event: object = await room.gm.rolls.create_roll(room_id=room.id, saved="wait")
        assert isinstance(event, models.ActionEvent)
        assert event.request == action


async def create_room() -> None:
    with Dicehall(URL, api_key="operator-key") as dicehall:
        room = dicehall.rooms.create_room(name="Friday")
        assert dicehall.with_token(room.token).rooms.get_room(room_id=room.id).name == "Friday"


asyncio.run(globals()[SCENARIO]())
