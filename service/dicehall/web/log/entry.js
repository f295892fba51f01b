/** Renders one log event. */

import { NOTATION_CHECK } from "../game-list.js";
import { hasQueries, sendRoll, VISIBILITIES } from "../roll/roll-controls.js";
import { findSentCheck, mayHaveBoundInputs } from "../roll/sent-checks.js";
import { renderAvatar, getMemberHue } from "../room/avatar.js";
import { loadDeferred } from "../room/room-context.js";
import { createIconButton } from "../ui/buttons.js";
import { openConfirmation } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { renderIcon } from "../ui/icons.js";
import { formatList, formatName } from "../ui/format.js";
import { renderOutcomeBadge } from "./outcome.js";
import { renderResult } from "./result.js";
import {
  isRollOrAction,
  formatActorName,
  formatEventSentence,
  formatEventTitle,
  formatMemberNames,
} from "./event-text.js";

/** @import { RoomContext } from "../room/room-context.js" */
/** @import { Json } from "../types.js" */
/** @import { Child } from "../ui/dom.js" */

/** @typedef {{ revealed: boolean, undone?: boolean, rerolled?: boolean, rerollGranted?: boolean }} EventStatus The effects of later events. */

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const DAY_AND_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** Renders events, with the effects that later events had on them. */
export class EntryRenderer {
  #context;
  /** @type {Map<number, Json[]>} The later events that refer to each seq. */
  #effects = new Map();

  /** @param {RoomContext} context */
  constructor(context) {
    this.#context = context;
  }

  /**
   * @param {Json} event
   * @returns {number | undefined} The seq of the earlier event that `event` affects, which must be rendered again.
   */
  recordEffect(event) {
    const seq = event.undone ?? event.event?.seq ?? event.message_seq ?? event.reroll?.seq ?? event.roll_seq;
    if (seq) this.#effects.set(seq, [...(this.#effects.get(seq) ?? []), event]);
    return seq;
  }

  /**
   * @param {Json} event
   * @returns {HTMLElement | undefined}
   */
  renderEntry(event) {
    const context = this.#context;
    /** @param {string} type */
    const findEffect = (type) => this.#effects.get(event.seq)?.find((effect) => effect.type === type);
    if (isRollOrAction(event)) {
      const reveal = findEffect("reveal");
      const status = {
        revealed: Boolean(reveal),
        undone: Boolean(findEffect("undo")),
        rerolled: Boolean(findEffect("roll")),
        rerollGranted: Boolean(findEffect("reroll_grant")),
      };
      return h(
        "li",
        { class: "entry-card" },
        renderRoll(context, (event.hidden && reveal?.event) || event, status),
      );
    }
    if (event.type === "message" && !event.hidden) {
      return h(
        "li",
        {},
        renderMessage(context, event, event.removed || Boolean(findEffect("message_removal"))),
      );
    }
    const sentence = formatEventSentence(context, event);
    if (!sentence) return undefined;
    const line = h("p", { class: "notice" }, h("span", {}, sentence), renderTime(event));
    const revealedRoll = event.event && renderRoll(context, event.event, { revealed: true });
    return h("li", {}, line, revealedRoll);
  }
}

/**
 * @param {RoomContext} context
 * @param {Json} event
 * @param {Child} title
 * @param {Child} badges
 * @param {Child} buttons
 */
function renderEntryHeader(context, event, title, badges, buttons) {
  const actorName = formatActorName(event);
  return h(
    "div",
    { class: "roll-header" },
    renderAvatar(context, event.member ?? { name: actorName }),
    h(
      "div",
      { class: "grow" },
      title && h("h3", {}, title),
      h("small", {}, h(title ? "bdi" : "b", {}, actorName), " · ", renderTime(event), badges),
    ),
    h("div", { class: "roll-buttons" }, buttons),
  );
}

/**
 * @param {RoomContext} context
 * @param {Json} event
 * @param {boolean} isRemoved
 */
function renderMessage(context, event, isRemoved) {
  const { seq, to, text, character_name } = event;
  const confirmRemoval = () =>
    openConfirmation("Remove this message", "Nobody will be able to read it again.", () =>
      context.send("message_removal", { seq }),
    );
  return h(
    "div",
    { class: to ? "message secret" : "message" },
    renderEntryHeader(
      context,
      event,
      character_name,
      to &&
        h(
          "span",
          { class: "badge secret" },
          renderIcon("hidden"),
          `Whisper to ${formatMemberNames(context, to)}`,
        ),
      context.isGm && !isRemoved && createIconButton("trash", "Remove this message", confirmRemoval),
    ),
    isRemoved
      ? h("p", { class: "aside" }, "A GM removed this message.")
      : h("p", { class: "text", dir: "auto" }, text),
  );
}

/** @param {Json} event */
function renderTime({ at }) {
  const date = new Date(at);
  const today = date.toDateString() === new Date().toDateString();
  return h("time", { datetime: at }, (today ? TIME : DAY_AND_TIME).format(date));
}

/**
 * @param {RoomContext} context
 * @param {Json} event
 * @param {EventStatus} status
 */
function renderRoll(context, event, status) {
  const { member, result, visibility } = event;
  const isSecret = visibility !== "public" && !status.revealed;
  const badges = [
    isSecret &&
      h("span", { class: "badge secret" }, renderIcon("hidden"), VISIBILITIES[visibility]?.badgeText),
    status.revealed && h("span", { class: "badge plain" }, "Revealed"),
    status.undone && h("span", { class: "badge bad" }, "Undone"),
    event.answers && h("span", { class: "badge plain" }, "Requested"),
    event.reroll && h("span", { class: "badge mixed" }, formatRerollBadge(event)),
    status.rerolled && h("span", { class: "badge plain" }, "Rerolled later"),
    result?.supplied && result.dice.length > 0 && h("span", { class: "badge plain" }, "Real dice"),
  ];
  return h(
    "article",
    {
      class: ["roll", isSecret && "secret", event.hidden && "redacted", status.undone && "undone"]
        .filter(Boolean)
        .join(" "),
      "--hue": getMemberHue(context, member?.id),
    },
    renderEntryHeader(
      context,
      event,
      formatEventTitle(context, event),
      badges,
      renderButtons(context, event, status),
    ),
    listChecks(event).map((check, index) => renderResult(check, getCheckCaption(context, event, index))),
    result?.checks &&
      result.damage !== undefined &&
      !listChecks(event).some(({ damage }) => damage) &&
      h("ul", { class: "breakdown" }, h("li", { class: "badge mixed" }, `Damage ${result.damage}`)),
    result &&
      h("p", { class: "summary" }, result.summary, result.checks?.length === 0 && renderOutcomeBadge(result)),
  );
}

/** @param {Json} event */
function formatRerollBadge({ reroll, dice_indexes }) {
  const positions = /** @type {number[]} */ (dice_indexes ?? []).map((index) => String(index + 1));
  const name = reroll.number > 1 ? `Reroll ${reroll.number}` : "Reroll";
  return positions.length
    ? `${name} of ${positions.length > 1 ? "dice" : "die"} ${formatList(positions)}`
    : name;
}

/**
 * Lists the check results of a roll or action event. A concealed check has only its outcome.
 * @param {Json} event
 * @returns {Json[]}
 */
export function listChecks({ result, outcome }) {
  /** @type {Json[]} */
  const checks = result?.checks ?? [result ?? outcome];
  // The check of an attack has its own outcome while the action is still pending a reaction.
  const pendingOutcome = result?.outcome === "pending" && { outcome: result.outcome, success: null };
  return checks.filter(Boolean).map((check) => ({ ...(check.result ?? check), ...pendingOutcome }));
}

/**
 * Returns the character's name if each character made one check, or the check's type if it differs from the action's,
 * as with morale after damage.
 * @param {RoomContext} context
 * @param {Json} event
 * @param {number} index
 */
export function getCheckCaption(context, { result }, index) {
  if (!result?.checks) return "";
  if (result.type === "check_list") return formatEventTitle(context, result.checks[index]);
  const types = /** @type {Json[]} */ (result.checks).map(({ type }) => type);
  const isOnePerCharacter =
    types.length > 1 && types.length === result.characters.length && new Set(types).size === 1;
  if (isOnePerCharacter) return context.getCharacterName(result.characters[index]);
  if (types[index] === NOTATION_CHECK || types[index].endsWith(".check")) return "";
  return types[index] === result.type || result.type.endsWith(".act") ? "" : formatName(types[index]);
}

/**
 * Returns a button that repeats the member's own roll, or null if the event is not repeatable.
 * @param {RoomContext} context
 * @param {Json} event
 */
export function renderRepeatButton(context, event) {
  const kind = event.type === "roll" ? "check" : "action";
  const { request, result, member } = event;
  const operation = request && context.gameList.getOperation(kind, request.type);
  if (!(operation?.hasOdds && member?.id === context.room.me && context.canPerform(operation))) return null;
  if (!result || result.checks?.length === 0) return null;
  // A roll that spent stress or luck, or changed the session, reopens its form for confirmation.
  const hasCost =
    event.changes.length > 0 || listChecks(event).some((check) => check.stress || check.leader_stress);
  return createIconButton("again", "Roll again", async () => {
    const body = createRepeatBody(event);
    // So does one whose logged numbers may be outdated values of a sheet.
    const mayBeOutdated = mayHaveBoundInputs(body.check, body.character) && !findSentCheck(event);
    if (!hasCost && !mayBeOutdated)
      return sendRoll(context, kind, body, result.supplied && context.room.physical_dice);
    const { openOperationForm } = await loadDeferred();
    const preset = {
      value: body[kind],
      character: body.character,
      label: body.label,
      visibility: body.visibility,
    };
    return openOperationForm(context, await context.gameList.loadOperation(operation), preset);
  });
}

/**
 * Returns a request body that repeats `event` with the current house rules and sheet values, and no answers to queries.
 * @param {Json} event
 */
function createRepeatBody(event) {
  const { type, visibility, label, character } = event;
  const request = findSentCheck(event) ?? event.request;
  const omittedInputs = { dice: undefined, allow_unused: undefined, house_rules: undefined };
  const omittedVariables = request.type === NOTATION_CHECK &&
    (character || hasQueries(request)) && { variables: undefined };
  return {
    [type === "roll" ? "check" : "action"]: { ...request, ...omittedInputs, ...omittedVariables },
    visibility,
    label,
    character,
  };
}

/**
 * @param {RoomContext} context
 * @param {Json} event
 * @param {EventStatus} status
 */
function renderButtons(context, event, { revealed, undone, rerolled, rerollGranted }) {
  const { seq, type, visibility, hidden, request, changes, result } = event;
  const isOwn = context.canPlay && event.member?.id === context.room.me;
  const isRerollable = type === "roll" && result?.dice.length > 0 && !rerolled;
  const needsGrant = Boolean(event.reroll) && !rerollGranted;
  const confirmReveal = () =>
    openConfirmation("Reveal this roll", "Everyone will see it.", () =>
      context.request("POST", "/reveals", { seq }),
    );
  const confirmUndo = () =>
    openConfirmation(
      "Undo this action",
      `${formatName(result.type)}: the sheets and the clock go back to what they were.`,
      () => context.send("action", { action: { type: "table.undo", seq } }),
    );
  return [
    visibility !== "public" &&
      !hidden &&
      !revealed &&
      context.canPlay &&
      createIconButton("eye", "Reveal to everyone", confirmReveal),
    type === "action" &&
      context.isGm &&
      changes.length > 0 &&
      !undone &&
      result &&
      createIconButton("undo", "Undo", confirmUndo),
    isRerollable &&
      isOwn &&
      !needsGrant &&
      createIconButton("reroll", "Reroll some dice", async () =>
        (await loadDeferred()).openReroll(context, event),
      ),
    isRerollable &&
      context.isGm &&
      needsGrant &&
      createIconButton("plus", "Allow another reroll", () => context.send("reroll_grant", { seq })),
    type === "roll" &&
      request?.type &&
      isOwn &&
      createIconButton("star", "Save this roll", async () =>
        (await loadDeferred()).openSaveDialog(context, createRepeatBody(event)),
      ),
    renderRepeatButton(context, event),
  ];
}
