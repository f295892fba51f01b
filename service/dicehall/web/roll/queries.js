/** Prompts for the queries of a Roll20 macro. Each `unknown-variable` problem lists those that are still open. */

import { createFields, createSimpleForm } from "../forms/form.js";
import { openPrompt } from "../ui/dialog.js";
import { hasQueries } from "./roll-controls.js";

/** @import { RoomContext } from "../room/room-context.js" */
/** @import { Json } from "../types.js" */

const UNPROCESSABLE_CONTENT = 422;

/**
 * Prompts for the queries of a roll without rolling it.
 * @param {RoomContext} context
 * @param {Json} roll It has `check` or `checks`, or neither if its inputs are concealed.
 * @param {string} [character]
 * @returns {Promise<Json | undefined>} The variables with the answers, or undefined if the user cancelled.
 */
export async function collectAnswers(context, roll, character) {
  /** @type {Json} */
  const variables = {};
  /** @param {Json} check A request for odds lists the open queries too. */
  const probeQueries = async (check) => {
    try {
      await context.request("POST", "/rolls/odds", { check, character });
    } catch (/** @type {any} */ error) {
      // A roll can be valid and have no odds. If it is invalid, sending it reports that.
      if (error.problem?.queries?.length || error.status !== UNPROCESSABLE_CONTENT) throw error;
    }
    Object.assign(variables, check.variables);
    return true;
  };
  for (const check of /** @type {Json[]} */ (roll.checks ?? [roll.check]).filter(hasQueries)) {
    const answeredCheck = { ...check, variables: { ...variables, ...check.variables } };
    if (!(await sendWithAnswers(answeredCheck, probeQueries))) return undefined;
  }
  return variables;
}

/**
 * @param {Json} check
 * @param {(check: Json) => Promise<boolean>} send
 * @returns {Promise<boolean>} False if the user cancelled.
 */
export async function sendWithAnswers(check, send) {
  try {
    return await send({ ...check, require_answers: true });
  } catch (/** @type {any} */ error) {
    if (!error.problem?.queries?.length) throw error;
    const answers = await promptForAnswers(error.problem.queries);
    return (
      Boolean(answers) && sendWithAnswers({ ...check, variables: { ...check.variables, ...answers } }, send)
    );
  }
}

/**
 * @param {Json[]} queries
 * @returns {Promise<Json | undefined>} The answers by variable.
 */
function promptForAnswers(queries) {
  // Properties are keyed by index, because a variable may have any name.
  const properties = queries.map(({ name, options, default: defaultAnswer }) => {
    const labels = /** @type {Json[]} */ (options).map(({ label }) => label);
    return labels.length
      ? { title: name, enum: labels, "x-labels": labels }
      : { title: name, default: defaultAnswer };
  });
  const fields = createFields({ properties: { ...properties }, required: Object.keys(properties) });
  return openPrompt("The macro asks", (resolve) =>
    createSimpleForm(fields, "Roll", (answers) => {
      const unanswered = queries.find(
        (query, index) => answers[index] === undefined && query.default === null,
      );
      if (unanswered) throw new Error(`“${unanswered.name}” needs an answer.`);
      resolve(Object.fromEntries(queries.map(({ variable }, index) => [variable, answers[index] ?? ""])));
    }),
  );
}
