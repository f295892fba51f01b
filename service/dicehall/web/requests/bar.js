/** The bar below the header that lists open roll requests, on every tab. */

import { formatMemberNames, formatRequestTitle } from "../log/event-text.js";
import { openOperationForm } from "../roll/operation-form.js";
import { collectAnswers } from "../roll/queries.js";
import { prefersPhysicalDice, sendRoll, VISIBILITIES } from "../roll/roll-controls.js";
import { createButton } from "../ui/buttons.js";
import { openMenu } from "../ui/dialog.js";
import { createView, h } from "../ui/dom.js";

/** @import { RoomContext } from "../room/room-context.js" */
/** @import { Json } from "../types.js" */

/** @param {RoomContext} context */
export function renderRequestBar(context) {
  const element = h("section", { class: "request-bar", "aria-label": "Roll requests", tabindex: 0 });
  /** @returns {Json[]} */
  const listRequests = () => Object.values(context.room.roll_requests ?? {});
  const refresh = createView(
    element,
    () => [listRequests(), context.members],
    () => {
      element.hidden = !listRequests().length;
      return h(
        "ul",
        {},
        listRequests().map((request) => renderRequest(context, request)),
      );
    },
  );
  context.client.on("room", refresh);
  return element;
}

/**
 * @param {RoomContext} context
 * @param {Json} request
 */
function renderRequest(context, request) {
  const { seq, member, to, pending = to, visibility } = request;
  const isOwn = member.id === context.room.me;
  const isFromPlayer = member.role !== "gm";
  const mustAnswer = isFromPlayer ? context.isGm : pending.includes(context.room.me);
  const status = mustAnswer
    ? `${member.name} asks`
    : `Waiting for ${isFromPlayer ? "a GM" : formatMemberNames(context, pending)}`;
  const cancelRequest = () => context.send("roll_request_cancellation", { seq });
  const answer = () => (isFromPlayer ? openContestForm : answerRequest)(context, request);
  return h(
    "li",
    { class: "row nowrap" },
    h(
      "div",
      { class: "grow" },
      h("strong", {}, formatRequestTitle(request)),
      h(
        "small",
        {},
        status,
        visibility && visibility !== "public" && ` · ${VISIBILITIES[visibility].badgeText}`,
      ),
    ),
    (isOwn || context.isGm) && createButton("Cancel", cancelRequest, { class: "button small quiet" }),
    mustAnswer && createButton(isFromPlayer ? "Review" : "Roll", answer, { class: "button primary" }),
  );
}

/**
 * Answers with the member's character, and asks which if they have several.
 * @param {RoomContext} context
 * @param {Json} request
 */
function answerRequest(context, request) {
  /** @param {string} [character] */
  const sendAnswer = async (character) => {
    const variables = await collectAnswers(context, request, request.character ?? character);
    if (!variables) return false;
    const body = { answers: request.seq, character, ...(Object.keys(variables).length > 0 && { variables }) };
    return (
      context.pendingCommands.has(body) || sendRoll(context, "check", body, prefersPhysicalDice(context))
    );
  };
  const characters = listAnsweringCharacters(context, request);
  if (characters.length < 2) return sendAnswer(characters[0]?.id);
  return openMenu(
    "Who rolls?",
    characters.map(({ id, name }) => ({ label: name, run: () => sendAnswer(id) })),
  );
}

/**
 * Lists the member's characters that may make the roll. It is empty if the request determines the character.
 * @param {RoomContext} context
 * @param {Json} request
 */
function listAnsweringCharacters(context, { character, action, roll_type, to }) {
  const { gameList } = context;
  const ownCharacters = character ? [] : context.characters.filter(({ owner }) => owner === context.room.me);
  // A concealed request has only its type.
  const operation =
    (action || !gameList.getOperation("check", roll_type)) && gameList.getOperation("action", roll_type);
  if (!operation) return ownCharacters;
  if (to.length === 1 || (action && !action.character)) return [];
  return ownCharacters.filter(({ game }) => [game, "table"].includes(operation.gameId));
}

/**
 * Opens a player's requested action, so that the GM can fill in what the player could not see.
 * @param {RoomContext} context
 * @param {Json} request
 */
async function openContestForm(context, { seq, action, label, visibility }) {
  const operation = context.gameList.getOperation("action", action.type);
  if (!operation) return;
  openOperationForm(context, await context.gameList.loadOperation(operation), {
    value: action,
    label: label ?? undefined,
    visibility: visibility ?? "public",
    answers: seq,
  });
}
