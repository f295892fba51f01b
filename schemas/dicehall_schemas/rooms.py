"""Rooms, their members and their rolls.

A field typed `Any` here holds one of the games' models; the service narrows it to those on offer.
"""

from datetime import datetime
from enum import auto
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, StringConstraints, model_validator

from dicehall_schemas.base import TYPED_NUMBER, Input, Label, LenientEnum, Name, Output
from dicehall_schemas.check_lists import MAX_LISTED_CHECKS
from dicehall_schemas.checks import MAX_DICE, Face
from dicehall_schemas.metadata import METADATA_DESCRIPTION, Metadata
from dicehall_schemas.session import CHARACTER, Id, Session
from dicehall_schemas.stored_rule_summaries import DefinitionSummary, RandomTableSummary
from dicehall_schemas.templates import CheckTemplate
from dicehall_schemas.variables import Variables

MAX_MEMBERS = 500
MAX_DEVICES = 10
MAX_SAVED_ROLLS = 100
MAX_SAVED_ROLL_BYTES = 2_048
MAX_PAGE = 1_000
MAX_ADDRESSEES = 100

RequestKey = Annotated[str, StringConstraints(min_length=16, max_length=128, pattern=r"^[!-~]+$")]
Secret = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
ExternalId = Annotated[Label, Field(min_length=1)]
Seq = Annotated[int, Field(ge=1, le=2**53 - 1), TYPED_NUMBER]
MemberId = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=64)]
MemberIds = Annotated[tuple[MemberId, ...], Field(min_length=1, max_length=MAX_ADDRESSEES)]


class Role(LenientEnum):
    GM = auto()
    PLAYER = auto()
    SPECTATOR = auto()


class Visibility(LenientEnum):
    """Who sees a roll: everyone, the roller and GMs, GMs alone, or the roller alone."""

    PUBLIC = auto()
    GM = auto()
    BLIND = auto()
    SELF = auto()


class SavedRollScope(LenientEnum):
    """A member's own saved rolls, or those that the GM shares with the room."""

    MINE = auto()
    ROOM = auto()


class NewRoom(Input):
    name: Name = Field(description="What the room is called.")
    game: Any = Field(None, description="The game that clients offer first. All games are allowed.")
    house_rules: Any = Field(None, description="The house rules of the room's rolls, for all games.")
    gm_name: Name = Field("GM", description="The name of the first member, who is the GM.")
    physical_dice: bool = Field(False, description="Whether members may supply the faces of real dice.")
    external_id: ExternalId | None = Field(
        None, description="For an application: its own id for the room. A room that has it is returned."
    )


class RoomUpdate(Input):
    """Settings to change. What is absent stays as it is."""

    name: Name | None = Field(None, description="What the room is called.")
    game: Any = Field(None, description="The game that clients offer first; null for none.")
    house_rules: Any = Field(None, description="All of the room's house rules, in place of the present ones.")
    house_rule_changes: Any = Field(None, description="House rules to turn on or off. The others stay.")
    physical_dice: bool | None = Field(None, description="Whether members may supply the faces of real dice.")


class NewMember(Input):
    name: Name = Field(description="The name that others see.")
    invite: Secret = Field(description="The room's invite.")
    spectator: bool = Field(False, description="Join to watch, with no right to roll.")


class InvitePreviewRequest(Input):
    invite: Secret = Field(description="The room's invite.")


class SavedRollRecovery(Input):
    previous_token: Secret = Field(description="A token that you had before a GM reissued yours.")


class RoomDeletionQuery(Input):
    discard_undelivered: bool = Field(
        False, description="Delete the room even if its webhook has not accepted all its events."
    )


class TrimRequest(Input):
    through_seq: Seq = Field(description="The last event that you have exported. No later one is deleted.")


class MemberUpdate(Input):
    """What is absent stays as it is."""

    name: Name | None = Field(None, description="The name that others see.")
    role: Role | None = Field(None, description="Only a GM changes roles.")


class VisibilityOptions(Input):
    """How a roll or an action is shown to the room."""

    # A factory keeps the default out of the schema, so that no SDK sends it over a saved roll's own.
    visibility: Visibility = Field(
        default_factory=lambda: Visibility.PUBLIC, description="Who sees it. Everyone, when absent."
    )
    label: Label | None = Field(None, description="What it is for.")


class RollOptions(VisibilityOptions):
    character: Id | None = Field(
        None,
        description="Whose roll it is. Notation may name their numbers, and it is as secret as they are.",
        json_schema_extra=CHARACTER,
    )

    # The fields that say what to roll. A body has exactly one of them.
    SOURCE_NAMES: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="after")
    def _require_one_source(self) -> Self:
        fields = self._get_source_fields()
        if [fields[name] is None for name in self.SOURCE_NAMES].count(False) != 1:
            raise ValueError(f"give exactly one of {', '.join(f'`{name}`' for name in self.SOURCE_NAMES)}")
        return self

    def _get_source_fields(self) -> dict[str, Any]:
        return vars(self)


class RollContent(RollOptions):
    check: Any = Field(None, description="The check to resolve.")
    template: CheckTemplate | None = Field(
        None, description="In place of `check`, for typed clients: a check with variables for numbers."
    )
    checks: Any = Field(
        None, description=f"Up to {MAX_LISTED_CHECKS} checks, resolved in order as one event."
    )

    def get_checks_by_pointer(self) -> dict[str, Any]:
        if self.checks:
            return {f"/checks/{index}": check for index, check in enumerate(self.checks)}
        return {"/check": self.check} if self.check else {"/template": self.template}


class RollBody(RollOptions):
    """The fields with which a roll or an action refers to a stored one."""

    saved: Name | None = Field(
        None,
        description="A saved roll, your own before the room's. Other fields given here override its own.",
    )
    answers: Seq | None = Field(None, description="The `seq` of a roll request that is addressed to you.")
    variables: Variables | None = Field(
        None,
        description="With `saved` or `answers`: variables, answers to queries, or a saved action's inputs.",
    )
    dice: tuple[Face, ...] | None = Field(
        None, max_length=MAX_DICE, description="With `saved` or `answers`: faces rolled elsewhere."
    )
    metadata: Metadata | None = Field(None, description=METADATA_DESCRIPTION)

    @model_validator(mode="after")
    def _require_reference_for_overrides(self) -> Self:
        if (self.variables or self.dice is not None) and self.saved is None and self.answers is None:
            name = "variables" if self.variables else "dice"
            raise ValueError(f"give `{name}` inside the check or action, or with `saved` or `answers`")
        return self


class ActionBody(RollBody):
    """An action, a saved action or the answer to a request for one, and how it is shown to the room."""

    SOURCE_NAMES = ("action", "saved", "answers")

    action: Any = Field(
        None, description="What to do. With `answers`, a GM's amendment of a player's request."
    )

    def _get_source_fields(self) -> dict[str, Any]:
        return vars(self) if self.answers is None else vars(self) | {"action": None}

    @model_validator(mode="after")
    def _require_character_in_action(self) -> Self:
        if self.action and self.character:
            raise ValueError("give `character` inside `action`")
        return self


class SavedRoll(RollContent):
    """A roll or an action kept under a name."""

    SOURCE_NAMES: ClassVar[tuple[str, ...]] = ("check", "template", "checks", "action")

    action: Any = Field(None, description="The action to perform.")


class SavedRollPath(Input):
    scope: SavedRollScope
    name: Name


class SavedRollQuery(Input):
    replace: bool = Field(True, description="If false, refuse a name that is in use.")


class SavedRollUpdate(Input):
    name: Name = Field(description="The new name, which no other saved roll may have.")


class RollRequest(RollContent, RollBody):
    """A check, several checks, the name of a saved roll, or the answer to a roll request."""

    SOURCE_NAMES = ("check", "template", "checks", "saved", "answers")


class EventPath(Input):
    seq: Seq


class RevealRequest(Input):
    seq: Seq = Field(description="The hidden roll or action to show to everyone.")


class Member(Output):
    id: str = Field(description="Stays the same for as long as the member is in the room.")
    name: str = Field(description="Chosen by the member, and not unique.")
    role: Role = Field(description="What the member may see and do.")


class SeedCommitment(Output):
    """The hash of the secret from which the room's dice derive."""

    number: int = Field(description="Counts the room's seeds from 1.")
    commitment: str = Field(description="SHA-256 of the seed, in hex.")


class LogDigest(Output):
    """A hash of the log as a spectator sees it, chained to the previous seed's."""

    from_seq: int = Field(description="The first event covered.")
    through_seq: int = Field(description="The last event covered.")
    sha256: str = Field(description="The digest, in hex.")


class SeedTurnReason(LenientEnum):
    """The GM asked, the seed had served its rolls, or the store lost writes, was restored or restarted."""

    REQUESTED = auto()
    SPENT = auto()
    ROLLBACK = auto()
    RESTORE = auto()
    RESTART = auto()


class RevealedSeed(SeedCommitment):
    secret: str = Field(description="The seed's 32 bytes, in hex.")
    reason: SeedTurnReason = Field(description="Why the seed was rotated.")
    log: LogDigest = Field(description="The log up to the reveal.")


class Seeds(Output):
    current: SeedCommitment = Field(description="The seed in use, still secret.")
    revealed: list[RevealedSeed] = Field(description="Every earlier seed, oldest first.")


class SavedRolls(Output):
    mine: dict[str, Any] = Field(description="The member's own, by name.")
    room: dict[str, Any] = Field(description="Those that the GM shares, by name.")


class OpenRollRequest(Output):
    """A roll request as one member may see it. A concealed one has no check or action."""

    seq: int = Field(description="The event that opened it. Send it as `answers`.")
    member: Member = Field(description="Who asked, as they were then.")
    to: list[str] = Field(description="The ids of those who are asked.")
    pending: list[str] | None = Field(None, description="For a GM: the ids of those who have yet to answer.")
    roll_type: str = Field(description="The `type` of the check or action, or `check_list`.")
    secret: bool = Field(description="Whether only GMs see more of an answer than its outcome.")
    concealed: bool = Field(description="True if you may not see its inputs.")
    visibility: Visibility = Field(description="Who sees each answer.")
    label: str | None = Field(None, description="What it is for.")
    character: str | None = Field(None, description="Whose roll it is, if the answer may not choose.")
    check: Any = Field(None, description="The check to resolve.")
    template: CheckTemplate | None = Field(None, description="A check with variables for numbers.")
    checks: Any = Field(None, description="The checks to resolve.")
    action: Any = Field(None, description="The action to perform.")


class Room(Output):
    """A room as one member may see it. The `changes` of each event are a JSON Patch on this."""

    id: str = Field(description="The room's id.")
    name: str = Field(description="What the room is called.")
    game: str | None = Field(description="The game that clients offer first.")
    house_rules: dict[str, bool] = Field(description="The house rules that are on.")
    physical_dice: bool = Field(description="Whether members may supply the faces of real dice.")
    members: list[Member] = Field(description="In the order in which they joined.")
    me: str = Field(description="The id of the member who asks.")
    seed: SeedCommitment = Field(description="The seed in use.")
    session: Session = Field(description="The state of play.")
    saved_rolls: SavedRolls = Field(description="The saved rolls that this member may use.")
    definitions: dict[str, DefinitionSummary] | None = Field(
        None, description="The stored check definitions, by name. Absent if there are none."
    )
    random_tables: dict[str, RandomTableSummary] | None = Field(
        None, description="The stored random tables that this member sees, by name. Absent if there are none."
    )
    roll_requests: dict[str, OpenRollRequest] = Field(
        default_factory=dict, description="By `seq`: the open requests to you or from you. A GM has them all."
    )
    cursor: str = Field(description="The last event that this snapshot includes. No patch changes it.")


class Membership(Output):
    token: str = Field(description="The member's secret, for `Authorization: Bearer`. It is shown only once.")
    member: Member = Field(description="Whose token it is.")
    device_id: str = Field(description="The token's id in the list of the member's devices.")


class Device(Output):
    """One of a member's tokens."""

    id: str = Field(description="Identifies the token. It is not a secret.")
    created_at: datetime | None = Field(description="When it was issued; null if that was not recorded.")
    used: bool = Field(description="False for a link or a reissued token that has made no request yet.")
    current: bool = Field(description="Whether it made this request.")


class Devices(Output):
    devices: list[Device] = Field(description="Oldest first.")


class MemberPreview(Output):
    name: str = Field(description="The member's name.")
    role: Role = Field(description="The member's role.")


class InvitePreview(Output):
    """What the holder of an invite may know before joining."""

    name: str = Field(description="What the room is called.")
    game: str | None = Field(description="The game that clients offer first.")
    members: list[MemberPreview] = Field(description="In the order in which they joined.")


class Invite(Output):
    invite: str = Field(description="The secret with which others join. It is shown only once.")


class CreatedRoom(Invite, Membership):
    """If the `external_id` already had a room, then `invite`, `token` and `device_id` are empty."""

    id: str = Field(description="The room's id.")
    external_id: str | None = Field(None, description="The application's own id for the room.")
