"""Roll requests, rerolls, lists of checks and saved rolls."""

from playwright.sync_api import expect

from tests.support.pages import PHONE, assert_accessible, click_button, get_field, list_events, put_sheet
from tests.support.rooms import expect_ok


def get_request_bar(client):
    return client.page.get_by_role("region", name="Roll requests")


def test_player_answers_a_secret_request_with_one_tap(open_page, create_members):
    gm_member, ana, ben = create_members()
    put_sheet(ana, "Kit", game="custom", stats={"wits": 5000})
    gm, ana, ben = open_page(gm_member), open_page(ana, PHONE), open_page(ben)
    get_field(gm.roll_panel, "Dice notation").fill("1d20 + @wits >= 4321")
    get_field(gm.roll_panel, "What the roll is for").fill("Spot the trap")
    click_button(gm.roll_panel, "Ask players")
    get_field(gm.dialog, "Keep the difficulty secret").check()
    gm.submit_dialog("Ask")
    expect(get_request_bar(gm)).to_contain_text("Waiting for Ana and Ben")
    expect(get_request_bar(ana)).to_contain_text("Spot the trap")
    assert_accessible(ana)

    get_request_bar(ana).get_by_role("button", name="Roll").dblclick()
    expect(get_request_bar(ana)).to_be_hidden()
    expect(ana.latest_bar).to_contain_text("Success")
    expect(gm.newest_roll).to_contain_text("Kit · Spot the trap")
    expect(ana.page.locator("body")).not_to_contain_text("4321")
    expect(get_request_bar(gm)).to_contain_text("Waiting for Ben")
    click_button(get_request_bar(gm), "Cancel")
    expect(get_request_bar(ben)).to_be_hidden()
    assert len(list_events(gm_member, "roll")) == 1


def test_each_addressee_answers_a_requested_action_with_their_own_character(open_page, create_members):
    gm, ana, ben = create_members("legion")
    put_sheet(ana, "Vex", attributes={"body": 5})
    for name in ("Wren", "Yara"):
        put_sheet(ben, name, attributes={"body": 4})
    gm, ben = open_page(gm), open_page(ben)
    click_button(gm.get_card("Vex"), "Body 5")
    click_button(gm.dialog, "Ask players")
    get_field(gm.dialog, "Ben").check()
    click_button(gm.dialog, "Ask")
    click_button(get_request_bar(ben), "Roll")
    ben.select_menu_item("Yara")
    expect(gm.newest_roll).to_contain_text("Yara · Body")


def test_saved_action_rolls_from_its_button(open_page, create_members):
    _, ana, _ = create_members("legion")
    put_sheet(ana, "Vex", attributes={"body": 5})
    ana = open_page(ana)
    click_button(ana.get_card("Vex"), "Body 5")
    click_button(ana.dialog, "Save this roll")
    ana.fill_dialog(Name="Climb")
    click_button(ana.dialog, "Save")
    expect(ana.page.get_by_role("dialog")).to_have_count(1)
    ana.submit_dialog("Close")
    click_button(ana.roll_panel, "Climb")
    expect(ana.newest_roll).to_contain_text("Vex · Climb")


def test_legion_conflict_against_a_name_only_npc_is_a_request_to_the_gm(open_page, create_members):
    gm, ana, _ = create_members("legion")
    put_sheet(ana, "Vex", attributes={"body": 5})
    put_sheet(gm, "Guard", kind="npc", attributes={"vigilance": 4})
    gm, ana = open_page(gm), open_page(ana, PHONE)
    ana.select_tab("Table")
    click_button(ana.get_card("Vex"), "Conflict")
    get_field(ana.get_group("Entrant 1"), "Attribute").select_option("body")
    expect(get_field(ana.get_group("Entrant 2"), "Attribute")).to_be_hidden()
    assert_accessible(ana)
    ana.submit_dialog("Ask the GM")
    expect(get_request_bar(ana)).to_contain_text("Waiting for a GM")

    click_button(get_request_bar(gm), "Review")
    get_field(gm.get_group("Entrant 2"), "Attribute").select_option("vigilance")
    gm.submit_dialog("Roll")
    expect(get_request_bar(ana)).to_be_hidden()
    expect(ana.latest_bar).to_contain_text("Guard")
    expect(ana.page.locator("body")).not_to_contain_text("igilance")


def test_picked_dice_are_rerolled_once_unless_the_gm_allows_more(open_page, create_members):
    gm, member, _ = create_members()
    gm, ana = open_page(gm), open_page(member, PHONE)
    ana.roll("3d1000")
    ana.select_tab("Log")
    click_button(ana.newest_roll, "Reroll some dice")
    ana.dialog.get_by_role("checkbox", name="Die 2").check()
    assert_accessible(ana)
    ana.submit_dialog("Reroll")
    expect(gm.newest_roll).to_contain_text("Reroll of die 2")
    expect(gm.rolls.last).to_contain_text("Rerolled later")
    first, second = (event["result"]["dice"] for event in list_events(member, "roll"))
    assert first[::2] == second[::2]
    expect(ana.rolls).to_have_count(2)
    expect(ana.log.get_by_role("button", name="Reroll some dice")).to_have_count(0)

    click_button(gm.newest_roll, "Allow another reroll")
    click_button(ana.newest_roll, "Reroll some dice")
    ana.dialog.get_by_role("checkbox", name="Die 1").check()
    ana.submit_dialog("Reroll")
    expect(gm.newest_roll).to_contain_text("Reroll 2 of die 1")
    gm.open_menu_item("Fair dice")
    click_button(gm.dialog, "Reveal the seed and check")
    expect(gm.dialog).to_contain_text("Dice proven to follow from the seed: 3 rolls")


def test_each_check_of_a_list_shows_its_own_total(open_page, create_members):
    gm, ana, _ = create_members()
    checks = [{"type": "dice.roll", "expression": expression} for expression in ("1d1+5>=6", "2d1")]
    expect_ok(ana.call("POST", "/rolls", {"checks": checks}), 201)
    gm = open_page(gm, PHONE)
    gm.select_tab("Log")
    expect(gm.newest_roll.locator(".total")).to_have_text(["6", "2"])
    expect(gm.newest_roll.locator(".outcome")).to_have_text(["Success"])
    assert_accessible(gm)


def test_saved_roll_is_renamed_unless_the_name_is_taken(open_page, create_members):
    _, member, _ = create_members()
    for name, expression in (("Axe", "1d1+7"), ("Bow", "1d6")):
        check = {"type": "dice.roll", "expression": expression}
        assert member.call("PUT", f"/saved-rolls/mine/{name}", {"check": check}).is_success
    ana = open_page(member)
    click_button(ana.roll_panel, "Manage saved rolls")
    click_button(ana.dialog, "Rename Axe")
    ana.fill_dialog(Name="bow")
    click_button(ana.dialog, "Rename")
    expect(ana.dialog.get_by_role("alert")).to_be_visible()
    ana.fill_dialog(Name="Greataxe")
    click_button(ana.dialog, "Rename")
    expect(ana.page.get_by_role("dialog")).to_have_count(1)
    ana.submit_dialog("Close")
    click_button(ana.roll_panel, "Greataxe")
    expect(ana.newest_roll.locator(".total")).to_have_text("8")


def test_requested_macro_prompts_its_answerer(open_page, create_members):
    gm, ana, _ = create_members()
    put_sheet(ana, "Kit", game="custom", stats={"wits": 100})
    expression = "1d1+@{wits}+?{Bonus|2}+?{Stance|Calm,0|Wild,?{Fury&#125;}+?{Cover|0}"
    check = {"type": "dice.roll", "dialect": "roll20", "expression": expression, "variables": {"Cover": 1000}}
    expect_ok(gm.call("POST", "/roll-requests", {"check": check, "to": [ana.id]}), 201)
    ana = open_page(ana)
    click_button(get_request_bar(ana), "Roll")
    click_button(ana.dialog, "Close")
    assert list_events(gm, "roll") == []
    click_button(get_request_bar(ana), "Roll")
    expect(get_field(ana.dialog, "Cover")).to_have_count(0)
    ana.fill_dialog(Bonus=5)
    get_field(ana.dialog, "Wild").check()
    click_button(ana.dialog, "Roll")
    ana.fill_dialog(Fury=10)
    ana.submit_dialog("Roll")
    expect(ana.newest_roll.locator(".total")).to_have_text("1116")


def test_secret_request_prompts_the_gm_for_its_queries(open_page, create_members):
    gm, ana, _ = create_members()
    put_sheet(ana, "Kit", game="custom", stats={"wits": 100})
    gm, ana = open_page(gm), open_page(ana)
    get_field(gm.roll_panel, "Dice notation").fill("1d1+@{wits}+?{Penalty}")
    click_button(gm.roll_panel, "Ask players")
    get_field(gm.dialog, "Keep the difficulty secret").check()
    click_button(gm.dialog, "Ask")
    gm.fill_dialog(Penalty=20)
    gm.submit_dialog("Roll")
    click_button(get_request_bar(ana), "Roll")
    expect(gm.newest_roll.locator(".total")).to_have_text("121")
