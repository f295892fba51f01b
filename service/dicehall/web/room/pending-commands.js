/** Commands that await the service's reply. They are stored with their idempotency keys to survive a reload. */

import { generateKey } from "../client/retries.js";
import { storeSentCheck } from "../roll/sent-checks.js";
import { readStored, writeStored } from "../ui/storage.js";

/** @import { RoomClient } from "../client/room.js" */
/** @import { Membership } from "../entry/memberships.js" */
/** @import { Json } from "../types.js" */

/**
 * @typedef {object} Command
 * @property {string} key The idempotency key, which makes resending safe, from another tab too.
 * @property {string} kind `check` for a roll, and otherwise the type of its socket frame.
 * @property {Json} body
 * @property {number} createdAt
 */

/**
 * @typedef {object} PendingCommand
 * @property {Command} command
 * @property {"sending" | "waiting" | "stale" | "failed"} status A `stale` command is sent only on request.
 * @property {unknown} [error] Set if `status` is `failed`.
 */

const WAITING_AFTER_MS = 1000;
const OVERDUE_AFTER_MS = 3000;
// The game has moved on by then, so an older command is not sent automatically.
const STALE_AFTER_MS = 60 * 60 * 1000;

/** Dispatches `change` when a command is added, removed or changes status. */
export class PendingCommands extends EventTarget {
  #client;
  #storageKey;
  /** @type {Map<string, PendingCommand>} By idempotency key. */
  #pending = new Map();
  /** @type {Set<string>} */
  #overdueKeys = new Set();

  /**
   * Resends the commands that an earlier page load left unanswered.
   * @param {RoomClient} client
   * @param {Membership} membership
   */
  constructor(client, { room, member }) {
    super();
    this.#client = client;
    this.#storageKey = `commands.${room}.${member}`;
    for (const command of this.#readStored()) {
      if (Date.now() - command.createdAt > STALE_AFTER_MS) this.#update({ command, status: "stale" });
      else this.resend(command);
    }
  }

  /** Whether a command has gone unanswered for `OVERDUE_AFTER_MS`. */
  get isOverdue() {
    return this.#overdueKeys.size > 0;
  }

  list() {
    return [...this.#pending.values()];
  }

  /**
   * Whether a command with an equal `body` still awaits its reply.
   * @param {Json} body
   */
  has(body) {
    return this.list().some(
      ({ command, status }) =>
        ["sending", "waiting"].includes(status) && JSON.stringify(command.body) === JSON.stringify(body),
    );
  }

  /**
   * Resolves when the service accepts the command, or when it starts waiting, so that its form can send another.
   * An error before that rejects the promise; a later one sets the status `failed`.
   * @param {Command["kind"]} kind
   * @param {Json} body
   * @returns {Promise<void>}
   */
  send(kind, body) {
    const command = { key: generateKey(), kind, body, createdAt: Date.now() };
    writeStored(this.#storageKey, [...this.#readStored(), command]);
    if (kind === "check") storeSentCheck(command.key, body, this.#client.room?.roll_requests?.[body.answers]);
    this.#update({ command, status: "sending" });
    // The reply may ask for more dice or for answers to queries, so these callers always need it.
    const needsReply = Boolean((body[kind] ?? body).dice ?? body.check?.require_answers);
    return new Promise((resolve, reject) => {
      let isDetached = false;
      const markWaiting = () => {
        this.#update({ command, status: "waiting" });
        isDetached = !needsReply;
        if (isDetached) resolve();
      };
      const timer = setTimeout(markWaiting, this.#client.state === "open" ? WAITING_AFTER_MS : 0);
      this.#transmit(command)
        .then(resolve, (error) =>
          isDetached ? this.#update({ command, status: "failed", error }) : reject(error),
        )
        .finally(() => clearTimeout(timer));
    });
  }

  /** @param {Command} command A stored one. */
  resend(command) {
    this.#update({ command, status: "waiting" });
    this.#transmit(command).catch((error) => this.#update({ command, status: "failed", error }));
  }

  /** @param {Command} command */
  remove({ key }) {
    writeStored(
      this.#storageKey,
      this.#readStored().filter((command) => command.key !== key),
    );
    this.#pending.delete(key);
    this.dispatchEvent(new Event("change"));
  }

  /** @param {Command} command */
  async #transmit(command) {
    const { key, kind, body } = command;
    const timer = setTimeout(() => {
      this.#overdueKeys.add(key);
      this.dispatchEvent(new Event("change"));
    }, OVERDUE_AFTER_MS);
    try {
      await this.#client.sendCommand(kind === "check" ? "roll" : kind, body, { key });
    } finally {
      clearTimeout(timer);
      this.#overdueKeys.delete(key);
      // Leaving the room closes the client and rejects its commands, which stay stored for the next visit.
      if (this.#client.state !== "closed") this.remove(command);
    }
  }

  /** @param {PendingCommand} pendingCommand */
  #update(pendingCommand) {
    this.#pending.set(pendingCommand.command.key, pendingCommand);
    this.dispatchEvent(new Event("change"));
  }

  /** @returns {Command[]} */
  #readStored() {
    return readStored(this.#storageKey, []);
  }
}
