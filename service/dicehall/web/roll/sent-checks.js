/** The checks that this browser sent for a character. The log has them only with numbers in place of `@name`. */

import { NOTATION_CHECK } from "../game-list.js";
import { readStored, writeStored } from "../ui/storage.js";

/** @import { Json } from "../types.js" */

const STORAGE_KEY = "sent-checks";
const MAX_CHECKS = 200;

/** @returns {[string, Json][]} Idempotency keys and their checks, oldest first. */
const readSentChecks = () => readStored(STORAGE_KEY, []);

/**
 * Whether the logged `check` may have inputs that came from the sheet of `character`. Notation keeps its names.
 * @param {Json | undefined} check
 * @param {string | undefined} character
 */
export function mayHaveBoundInputs(check, character) {
  return Boolean(check && character) && check?.type !== NOTATION_CHECK;
}

/**
 * @param {string} key The roll's idempotency key.
 * @param {Json} body The roll's request body.
 * @param {Json} [request] The roll request that `body` answers.
 */
export function storeSentCheck(key, body, request) {
  const check = body.check ?? request?.check ?? request?.template;
  if (mayHaveBoundInputs(check, body.character ?? request?.character))
    writeStored(STORAGE_KEY, [...readSentChecks(), [key, check]].slice(-MAX_CHECKS));
}

/**
 * @param {Json} event
 * @returns {Json | undefined}
 */
export function findSentCheck({ request_id }) {
  return readSentChecks().find(([key]) => key === request_id)?.[1];
}
