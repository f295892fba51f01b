/** The dialog in which a GM asks players for a roll. */

import { createFields, createSimpleForm } from "../forms/form.js";
import { collectAnswers } from "../roll/queries.js";
import { hasQueries } from "../roll/roll-controls.js";
import { openPrompt } from "../ui/dialog.js";

/** @import { RoomContext } from "../room/room-context.js" */
/** @import { Json } from "../types.js" */

const SCHEMA = {
  properties: {
    to: { title: "Who rolls", type: "array", "x-refers-to": "member" },
    secret: { title: "Keep the difficulty secret", type: "boolean" },
  },
  required: ["to"],
};

/**
 * @param {RoomContext} context
 * @param {Json} body A roll's or an action's body. Each addressee supplies their own `character`.
 * @returns {Promise<boolean | undefined>} Whether the request was sent.
 */
export function openRequestDialog(context, body) {
  const listPlayers = () => context.members.filter(({ role }) => role === "player");
  const owner = context.getSheet(body.action?.character)?.owner;
  const fields = createFields(SCHEMA, { to: owner ? [owner] : listPlayers().map(({ id }) => id) }, () =>
    listPlayers().map(({ id, name }) => ({ value: id, label: name })),
  );
  return openPrompt("Ask for this roll", (resolve) =>
    createSimpleForm(fields, "Ask", async ({ to, secret }) => {
      if (!to) throw new Error("Select at least one player.");
      let { check } = body;
      // An addressee cannot answer queries that are concealed from them.
      if (hasQueries(check) && (secret || body.visibility === "blind")) {
        const variables = await collectAnswers(context, body);
        if (!variables) return;
        check = { ...check, variables };
      }
      await context.send("roll_request", { ...body, check, character: undefined, to, secret });
      resolve(true);
    }),
  );
}
