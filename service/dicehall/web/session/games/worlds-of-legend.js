import { h } from "../../ui/dom.js";
import { capitalize, formatSigned, formatName } from "../../ui/format.js";
import {
  renderBadge,
  renderStateCard,
  renderRow,
  renderTags,
  renderTiles,
  renderTurnControls,
} from "../components.js";

/** @import { Json } from "../../types.js" */
/** @import { ClickHandler } from "../components.js" */

/** @type {import("../game-context.js").GameView} */
export const worldsOfLegend = {
  isActive: (context, { id }) => context.session.encounter.turn === id,

  renderCard(
    gameContext,
    { attributes, skills, luck, luck_available, kind, level, xp, perks, proficiencies, conditions },
  ) {
    const noLuck = !(luck && luck_available) && { add_luck: undefined };
    /** @type {(title: string, fixed: Json, value?: Json) => ClickHandler} */
    const createRollHandler = (title, fixed, value = {}) =>
      gameContext.createFormHandler("act", { title, value, fixed: { ...fixed, ...noLuck } });
    return [
      renderRow(
        luck &&
          renderBadge(
            `Luck ${luck} ${luck_available ? "ready" : "spent"}`,
            luck_available ? "great" : "plain",
          ),
        !luck && kind === "pc" && gameContext.renderFormButton("Roll luck", "luck"),
        renderBadge(`Level ${level} · ${xp} XP`, "plain"),
        Object.entries(/** @type {Record<string, Json>} */ (conditions)).map(([name, { modifier }]) =>
          renderBadge(modifier ? `${capitalize(name)} ${formatSigned(modifier)}` : capitalize(name), "mixed"),
        ),
      ),
      renderTiles(
        Object.entries(attributes).map(([attribute, die]) => ({
          name: formatName(attribute),
          value: `d${die}`,
          onClick: createRollHandler(formatName(attribute), { attribute }),
        })),
      ),
      renderTags([
        ...Object.entries(/** @type {Record<string, Json>} */ (skills)).map(
          ([skill, { training, attribute }]) => ({
            name: capitalize(skill),
            note: training,
            onClick: createRollHandler(capitalize(skill), { skill }, { attribute }),
          }),
        ),
        ...Object.entries(perks).map(([name, bonus]) => ({
          name: capitalize(name),
          note: formatSigned(bonus),
        })),
      ]),
      renderRow(
        gameContext.renderFormButton("Damage", "damage", { value: { expression: "1d6 + @mdv" } }),
        gameContext.renderFormButton("Defense", "defense"),
        gameContext.renderFormButton("Recovery", "recovery"),
        gameContext.renderEditButton("Conditions", "conditions"),
      ),
      proficiencies.length > 0 && h("p", { class: "aside" }, `Proficient: ${proficiencies.join(", ")}`),
    ];
  },

  listGmTools: (gameContext) => [
    gameContext.createMenuItem("Change mode", "set-mode", { value: gameContext.context.session.encounter }),
  ],

  renderSharedState(gameContext) {
    const { context } = gameContext;
    const { mode, round, order } = context.session.encounter;
    const availableCharacters = context.characters.filter(
      (sheet) => sheet.game === gameContext.game && context.canControl(sheet) && !order.includes(sheet.id),
    );
    const characters = availableCharacters
      .filter(({ visibility }) => visibility !== "hidden")
      .map(({ id }) => id);
    const initiative =
      characters.length > 0 &&
      gameContext.renderFormButton("Roll initiative", "roll-initiative", { value: { characters } });
    if (mode === "exploration" && !context.isGm) return null;
    return renderStateCard(
      mode === "encounter" ? `Encounter · round ${round}` : formatName(mode),
      mode === "encounter"
        ? gameContext.renderSendButton("End encounter", "set-mode", { mode: "exploration" })
        : context.isGm && initiative,
      renderTurnControls(gameContext, context.session.encounter, mode === "encounter" && initiative),
    );
  },
};
