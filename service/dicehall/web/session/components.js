/** Components for game views. A component with an `onClick` is rendered as a button. */

import { createButton } from "../ui/buttons.js";
import { h } from "../ui/dom.js";

/** @import { Child } from "../ui/dom.js" */
/** @import { GameContext } from "./game-context.js" */
/** @typedef {(() => unknown) | undefined} ClickHandler */

/**
 * @param {string} className
 * @param {Child} content
 * @param {ClickHandler} onClick
 */
function renderClickable(className, content, onClick) {
  return onClick
    ? createButton(content, onClick, { class: className })
    : h("span", { class: className }, content);
}

/** @param {{ name: string, value: string | number, onClick?: ClickHandler }[]} stats */
export function renderTiles(stats) {
  const columns = stats.length === 4 || stats.length > 6 ? 4 : 3;
  const elements = stats.map(({ name, value, onClick }) =>
    renderClickable("tile", [h("small", {}, name), " ", h("strong", {}, value)], onClick),
  );
  return elements.length > 0 && h("div", { class: "tiles", "--columns": columns }, elements);
}

/** @param {{ name: string, note?: string | number | false, onClick?: ClickHandler }[]} items */
export function renderTags(items) {
  const elements = items.map(({ name, note, onClick }) =>
    renderClickable(
      onClick ? "chip" : "chip static",
      [name, " ", note !== false && note !== undefined && h("b", {}, note)],
      onClick,
    ),
  );
  return elements.length > 0 && h("div", { class: "chips" }, elements);
}

/**
 * @param {string} name
 * @param {number} value
 * @param {number} maximum
 * @param {string} tone
 * @param {string} [valueText]
 */
export function renderGauge(name, value, maximum, tone, valueText = `${value} / ${maximum}`) {
  return h(
    "div",
    { class: `gauge ${tone}` },
    h("div", { class: "row between", "aria-hidden": true }, h("span", {}, name), h("b", {}, valueText)),
    h("progress", { value, max: maximum || 1, "aria-label": name, "aria-valuetext": valueText }),
  );
}

/**
 * @param {string} text
 * @param {string} tone
 */
export function renderBadge(text, tone) {
  return h("span", { class: `badge ${tone}` }, text);
}

/**
 * Returns false if every child is empty.
 * @param {Child[]} items
 */
export function renderRow(...items) {
  return (
    /** @type {unknown[]} */ (items).flat(Infinity).some(Boolean) && h("div", { class: "chips" }, ...items)
  );
}

/**
 * @param {string} title
 * @param {Child} headerContent
 * @param {Child[]} content
 */
export function renderStateCard(title, headerContent, ...content) {
  return h(
    "section",
    { class: "card state-card" },
    h("div", { class: "row between" }, h("h3", {}, title), headerContent),
    ...content,
  );
}

/**
 * Renders `participants` in turn order.
 * @param {{ name: string, up: boolean, done?: boolean }[]} participants
 */
export function renderTurnOrder(participants) {
  const elements = participants.map(({ name, up, done }) =>
    h(
      "li",
      { class: done ? "chip static done" : "chip static", "aria-current": up && "step" },
      name,
      done && h("span", { class: "visually-hidden" }, ", done"),
    ),
  );
  return elements.length > 0 && h("ol", { class: "chips order" }, elements);
}

/**
 * Renders an initiative order, and below it the button that ends the current turn, then `otherButton`.
 * @param {GameContext} gameContext Its game has the action `end-turn`.
 * @param {{ order: string[], turn: string | null }} turnOrder
 * @param {Child} otherButton
 */
export function renderTurnControls(gameContext, { order, turn }, otherButton) {
  const { context } = gameContext;
  const endTurnButton =
    turn &&
    gameContext
      .forCharacter(turn)
      .renderSendButton(`End ${context.getCharacterName(turn)}'s turn`, "end-turn");
  return [
    renderTurnOrder(order.map((id) => ({ name: context.getCharacterName(id), up: id === turn }))),
    renderRow(endTurnButton, otherButton),
  ];
}
