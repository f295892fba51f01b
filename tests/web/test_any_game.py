"""The custom sheet, counters, initiative, packs and plugins."""

from pathlib import Path

from playwright.sync_api import expect

from tests.support.pages import (
    PHONE,
    assert_accessible,
    click_button,
    get_field,
    get_member_link,
    get_sheet,
    list_events,
    put_sheet,
)
from tests.support.rooms import MemberClient, expect_ok

KIT = {
    "game": "custom",
    "stats": {"sleight of hand": 30},
    "expressions": {"sword": "1d1 + @sleight_of_hand"},
    "counters": {"hp": {"value": 7, "maximum": 10}},
    "tags": ["prone"],
}


def test_custom_sheet_is_created_and_its_stats_and_expressions_roll(open_page, create_members):
    gm, ana, _ = create_members()
    gm, ana = open_page(gm), open_page(ana, PHONE)
    ana.select_tab("Table")
    click_button(ana.session_panel, "New character")
    ana.select_menu_item("Any game")
    ana.fill_dialog(Name="Kit")
    for group, name, value in (
        ("Stats", "sleight of hand", "30"),
        ("Expressions", "sword", "1d1 + @sleight_of_hand"),
    ):
        click_button(ana.dialog, f"Add to {group}")
        get_field(ana.get_group(group), "Name").fill(name)
        get_field(ana.get_group(group), "Value").fill(value)
    assert_accessible(ana)
    ana.submit_dialog("Add character")

    ana.get_card("Kit").get_by_role("button", name="Sword").click()
    expect(ana.dialog).to_contain_text("31 average")
    ana.submit_dialog("Roll")
    expect(gm.newest_roll).to_contain_text("Kit · Sword")
    expect(gm.newest_roll.locator(".total")).to_have_text("31")
    click_button(ana.get_card("Kit"), "Sleight of hand 30")
    expect(ana.dialog).to_contain_text("40.5 average")


def test_each_tap_adjusts_a_counter_and_a_hidden_clock_stays_hidden(open_page, create_members):
    gm, ana_member, _ = create_members()
    put_sheet(ana_member, "Kit", **KIT)
    gm, ana = open_page(gm), open_page(ana_member, PHONE)
    ana.select_tab("Table")
    ana.get_card("Kit").get_by_role("button", name="Lower HP").dblclick()
    expect(gm.get_card("Kit")).to_contain_text("5 / 10")
    click_button(ana.get_card("Kit"), "Change HP")
    ana.fill_dialog(By=20)
    ana.submit_dialog("Adjust")
    expect(gm.get_card("Kit")).to_contain_text("10 / 10")
    click_button(ana.get_card("Kit"), "Tags")
    click_button(ana.dialog, "Remove Tag 1")
    ana.submit_dialog("Save")
    assert get_sheet(ana_member, "Kit")["tags"] == []

    gm.open_gm_tool("New counter or clock")
    gm.fill_dialog(Counter="Alarm", Maximum=6)
    get_field(gm.dialog, "Hidden").check()
    gm.submit_dialog("Add")
    click_button(gm.session_panel, "Raise Alarm")
    expect(gm.session_panel).to_contain_text("1 / 6")
    expect(ana.page.locator("body")).not_to_contain_text("Alarm")
    click_button(gm.session_panel, "Change Alarm")
    gm.select_menu_item("Settings")
    get_field(gm.dialog, "Open").check()
    gm.submit_dialog("Save")
    alarm = ana.session_panel.get_by_role("group", name="Alarm")
    expect(alarm).to_contain_text("1 / 6")
    expect(alarm.get_by_role("button")).to_have_count(0)
    assert_accessible(ana)


def test_turn_order_spans_sheets_of_different_games(open_page, create_members):
    gm, ana, _ = create_members()
    put_sheet(ana, "Kit", game="custom", stats={"initiative": 100})
    put_sheet(gm, "Guard", game="legion", kind="npc")
    gm, ana = open_page(gm), open_page(ana, PHONE)
    gm.open_gm_tool("Start a turn order")
    gm.submit_dialog("Roll initiative")
    expect(ana.page.get_by_text("Your turn")).to_be_visible()
    ana.select_tab("Table")
    assert_accessible(ana)
    click_button(ana.session_panel, "End Kit's turn")
    click_button(gm.session_panel, "End Guard's turn")
    expect(ana.session_panel).to_contain_text("round 2")
    click_button(gm.session_panel, "End")
    gm.submit_dialog("End")
    expect(ana.session_panel).not_to_contain_text("round 2")


def test_character_is_copied_to_another_room_of_this_browser(open_page, create_members):
    _, ana, _ = create_members()
    _, other_ana, _ = create_members(name="Second table")
    put_sheet(ana, "Kit", **KIT)
    page = open_page(other_ana)
    expect(page.roll_panel).to_be_visible()
    page.page.goto(get_member_link(ana))
    click_button(page.get_card("Kit"), "All actions of Kit")
    page.select_menu_item("Copy to another room")
    page.select_menu_item("Second table")
    expect(page.page.get_by_text("Kit is now in Second table too.")).to_be_visible()
    room = other_ana.get_room()
    assert list(room["session"]["characters"].values()) == [get_sheet(ana, "Kit") | {"owner": room["me"]}]


def test_every_check_of_every_pack_rolls_from_its_form(open_page, create_members, http):
    gm, _, _ = create_members()
    packs = [game for game in expect_ok(http.get("/v1/game-summaries"))["games"] if game["attribution"]]
    assert len(packs) >= 5
    page = open_page(gm)
    get_field(page.roll_panel, "Game checks").check()
    for pack in packs:
        get_field(page.roll_panel, "Game").select_option(pack["id"])
        for check in pack["checks"]:
            get_field(page.roll_panel, "Check or action").select_option(f"check:{check['type']}")
            expect(page.roll_panel.locator(".odds-header")).to_be_attached()
            get_field(page.roll_panel, "What the roll is for").fill(check["type"])
            click_button(page.roll_panel, "Roll")
            expect(page.newest_roll.get_by_role("heading")).to_have_text(check["type"])
        page.roll_panel.get_by_text("Credit", exact=True).click()
        expect(page.roll_panel.get_by_text(pack["attribution"])).to_be_visible()
    assert all(event["result"]["type"] == event["label"] for event in list_events(gm, "roll"))


def test_stat_of_a_custom_sheet_fills_a_check_of_the_rooms_pack(open_page, create_members):
    gm, ana, _ = create_members("blades")
    put_sheet(ana, "Kit", game="custom", stats={"prowl": 2})
    gm, ana = open_page(gm), open_page(ana, PHONE)
    ana.select_tab("Table")
    click_button(ana.get_card("Kit"), "Prowl 2")
    ana.select_menu_item("Action")
    expect(ana.dialog).to_contain_text("chance of success")
    assert_accessible(ana)
    ana.submit_dialog("Roll")
    expect(gm.newest_roll).to_contain_text("Kit · Prowl")
    expect(gm.newest_roll.locator(".die")).to_have_count(2)


def test_check_of_the_example_plugin_has_a_form_with_odds(start, open_page, tmp_path, monkeypatch):
    metadata_directory = tmp_path / "dicehall_coin-1.dist-info"
    metadata_directory.mkdir()
    (metadata_directory / "METADATA").write_text("Metadata-Version: 2.1\nName: dicehall-coin\nVersion: 1\n")
    (metadata_directory / "entry_points.txt").write_text("[dicehall.games]\ncoin = dicehall_coin:GAME\n")
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}:{Path(__file__).parents[2] / 'examples/game-plugin'}")
    page = open_page(MemberClient.create_room(start().http, game="coin"))
    get_field(page.roll_panel, "Game checks").check()
    get_field(page.roll_panel, "Coins").fill("2")
    expect(page.roll_panel).to_contain_text("75% chance of success")
    click_button(page.roll_panel, "Roll")
    expect(page.newest_roll.locator(".die")).to_have_count(2)
    expect(page.newest_roll).to_contain_text("heads")


def test_roll_again_and_save_use_the_stat_and_not_its_logged_value(open_page, create_members):
    _, member, _ = create_members("blades")
    put_sheet(member, "Kit", game="custom", stats={"prowl": 2})
    ana = open_page(member)
    click_button(ana.get_card("Kit"), "Prowl 2")
    ana.select_menu_item("Action")
    ana.submit_dialog("Roll")
    expect(ana.newest_roll.locator(".die")).to_have_count(2)
    ana.page.reload()

    def set_prowl(value):
        expect_ok(member.call("PATCH", "/session/characters/kit", {"stats": {"prowl": value}}))

    set_prowl(3)
    click_button(ana.newest_roll, "Roll again")
    expect(ana.newest_roll.locator(".die")).to_have_count(3)
    click_button(ana.newest_roll, "Save this roll")
    ana.submit_dialog("Save")
    set_prowl(4)
    click_button(ana.roll_panel, "Prowl")
    expect(ana.newest_roll.locator(".die")).to_have_count(4)


def test_roll_again_opens_the_form_of_a_characters_check_from_another_device(open_page, create_members):
    _, member, _ = create_members("legion")
    put_sheet(member, "Kit", game="custom", stats={"wits": 5})
    member.roll({"type": "legion.task", "attribute": "@wits"}, character="kit")
    ana = open_page(member)
    click_button(ana.newest_roll, "Roll again")
    get_field(ana.dialog, "Attribute").fill("@wits + 1")
    ana.submit_dialog("Roll")
    expect(ana.newest_roll).to_contain_text("against 6")
    assert [event["character"] for event in list_events(member, "roll")] == ["kit", "kit"]
