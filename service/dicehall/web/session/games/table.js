/** The state that a room has in any game: counters, clocks and the turn order. */

import { createButton, createIconButton } from "../../ui/buttons.js";
import { openMenu } from "../../ui/dialog.js";
import { h } from "../../ui/dom.js";
import { capitalize, formatNumber } from "../../ui/format.js";
import { showErrorToast } from "../../ui/toast.js";
import { renderBadge, renderGauge, renderStateCard, renderTurnControls } from "../components.js";

/** @import { Json } from "../../types.js" */
/** @import { GameContext } from "../game-context.js" */

/** @param {string} name */
const formatCounterName = (name) => (/^(hp|xp|mp|ac)$/.test(name) ? name.toUpperCase() : capitalize(name));

/**
 * @param {GameContext} gameContext With a sheet, the counter is that sheet's.
 * @param {Json} counter
 * @param {boolean} isAdjustable
 */
export function renderCounter(gameContext, counter, isAdjustable) {
  const { context, sheet } = gameContext;
  const { name, value, minimum, maximum } = counter;
  const title = formatCounterName(name);
  const inputs = { character: sheet?.id, counter: name };
  const openForm = isAdjustable
    ? gameContext.createFormHandler("table.adjust-counter", { title, fixed: inputs, submitLabel: "Adjust" })
    : undefined;
  /** @param {number} by Quick taps each count, so this bypasses the double-tap filter of `RoomContext.send`. */
  const adjustCounter = (by) =>
    void context.pendingCommands
      .send("action", { action: { type: "table.adjust-counter", ...inputs, by } })
      .catch(showErrorToast);
  const display =
    maximum === null
      ? h("div", { class: "gauge row between" }, h("span", {}, title), h("b", {}, formatNumber(value)))
      : renderGauge(
          title,
          value - minimum,
          maximum - minimum,
          "accent",
          `${formatNumber(value)} / ${maximum}`,
        );
  return h(
    "div",
    { class: "counter", role: "group", "aria-label": title },
    display,
    counter.visibility === "hidden" && renderBadge("Hidden", "secret"),
    openForm && [
      createIconButton("minus", `Lower ${title}`, () => adjustCounter(-1)),
      createIconButton("plus", `Raise ${title}`, () => adjustCounter(1)),
      createIconButton("edit", `Change ${title}`, () =>
        context.isGm && !sheet ? openCounterMenu(gameContext, counter, openForm) : openForm(),
      ),
    ],
  );
}

/**
 * @param {GameContext} gameContext
 * @param {Json} counter
 * @param {() => unknown} openAdjustForm
 */
function openCounterMenu(gameContext, counter, openAdjustForm) {
  const fixed = { counter: counter.name };
  openMenu(counter.name, [
    { label: "Adjust", hint: "Raise or lower it by any amount.", run: openAdjustForm },
    gameContext.createMenuItem("Settings", "set-counter", {
      fixed,
      value: counter,
      sendsChangesOnly: true,
      submitLabel: "Save",
    }),
    gameContext.createMenuItem("Delete", "remove-counter", { fixed, submitLabel: "Delete" }),
  ]);
}

/** @param {GameContext} gameContext */
export function renderRoomCounters(gameContext) {
  const { session, isGm } = gameContext.context;
  const counters = Object.values(/** @type {Record<string, Json>} */ (session.counters));
  return (
    counters.length > 0 &&
    renderStateCard(
      "Counters",
      null,
      counters.map((counter) => renderCounter(gameContext, counter, isGm || counter.players_may_adjust)),
    )
  );
}

/**
 * Returns a handler that opens the initiative form for the member's characters that are not in the order yet.
 * @param {GameContext} gameContext
 */
export function createInitiativeHandler(gameContext) {
  const { context } = gameContext;
  const characters = context.characters
    .filter((sheet) => context.canControl(sheet) && sheet.visibility !== "hidden")
    .map(({ id }) => id)
    .filter((id) => !context.session.initiative.order.includes(id));
  // An unchecked `lowest_first` would reverse a GM's choice, so the form starts from the current one.
  const { lowest_first } = context.session.initiative;
  const preset = {
    value: { characters, lowest_first },
    fixed: context.isGm ? {} : { lowest_first: undefined },
  };
  return characters.length ? gameContext.createFormHandler("roll-initiative", preset) : undefined;
}

/** @param {GameContext} gameContext */
export function renderInitiative(gameContext) {
  const { context } = gameContext;
  const { round, order } = context.session.initiative;
  const joinOrder = createInitiativeHandler(gameContext);
  return (
    order.length > 0 &&
    renderStateCard(
      `Initiative · round ${round}`,
      gameContext.renderFormButton("End", "end-initiative", { title: "End initiative", submitLabel: "End" }),
      renderTurnControls(
        gameContext,
        context.session.initiative,
        joinOrder && createButton("Join the order", joinOrder, { class: "button small" }),
      ),
    )
  );
}
