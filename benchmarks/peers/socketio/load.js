// Members of rooms who roll and listen, for either server. Reads a plan, and prints one line of figures.
// Frames are scanned rather than parsed, so that the load costs little and the same for both.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { createInterface } from "node:readline";
import WebSocket from "ws";

/** @typedef {{ url: string, token: string, room: string, name: string, audience: number, socket: WebSocket }} Member */
/**
 * @typedef {object} Protocol
 * @property {(member: Member) => string} hello
 * @property {(expression: string, label: string) => string} roll
 * @property {Record<string, string>} prefixes
 * @property {string} pong
 */

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const { protocol, members, expressions, seconds, rollsPerSecond } = JSON.parse(
  (await lines.next()).value ?? "",
);
// Only a roll's label has this byte. A search for a longer text would make the load the bottleneck.
const LABEL_MARK = "~".charCodeAt(0);
const INLINE_REPLIES = Buffer.from('"replies":[');
// An inline reply is at the end of its frame.
const REPLY_BYTES = 96;
const STAMP_DIGITS = 12;

/** @type {Record<string, Protocol>} */
const PROTOCOLS = {
  dicehall: {
    hello: ({ token }) => JSON.stringify({ type: "hello", token, inline_replies: true }),
    roll: (expression, label) =>
      JSON.stringify({ type: "roll", id: randomUUID(), check: { type: "dice.roll", expression }, label }),
    prefixes: {
      ready: '{"type":"welcome"',
      reply: '{"type":"reply"',
      ping: '{"type":"ping"',
      error: '{"type":"err',
    },
    pong: '{"type":"pong"}',
  },
  socketio: {
    hello: ({ room, name }) => `40${JSON.stringify({ room, name })}`,
    roll: (expression, label) => `42${sent}${JSON.stringify(["roll", { expression, label }])}`,
    prefixes: { ready: "40", reply: "43", ping: "2", error: "44" },
    pong: "3",
  },
};
const { hello, roll, prefixes, pong } = PROTOCOLS[protocol];

let sent = 0;
let expectedCount = 0;
let delivered = 0;
let rolling = true;
/** @type {number[]} */
const latencies = [];
const microseconds = () => Math.round(performance.now() * 1000);

/** @param {Member} member */
function send({ socket, audience }) {
  expectedCount += audience;
  const label = `~${String(microseconds()).padStart(STAMP_DIGITS, "0")}`;
  socket.send(roll(expressions[sent++ % expressions.length], label));
}

/** @param {Buffer} frame */
function countDeliveries(frame) {
  for (let at = frame.indexOf(LABEL_MARK); at >= 0; at = frame.indexOf(LABEL_MARK, at)) {
    at++;
    // A prime stride samples every member in turn.
    if (delivered++ % 7 === 0)
      latencies.push(microseconds() - Number(frame.toString("latin1", at, at + STAMP_DIGITS)));
  }
}

/** @param {Member} member */
async function join(member) {
  const socket = (member.socket = new WebSocket(member.url, { skipUTF8Validation: true }));
  const ready = Promise.withResolvers();
  socket.on("message", (/** @type {Buffer} */ frame) => {
    const start = frame.toString("latin1", 0, 20);
    const isReply = start.startsWith(prefixes.reply);
    if (rolling && !rollsPerSecond && (isReply || frame.includes(INLINE_REPLIES, -REPLY_BYTES))) send(member);
    if (isReply) return;
    if (start.startsWith(prefixes.ready)) ready.resolve(null);
    else if (start.startsWith(prefixes.ping)) socket.send(pong);
    else if (start.startsWith(prefixes.error)) throw new Error(String(frame));
    else countDeliveries(frame);
  });
  socket.on("close", (code) => {
    throw new Error(`A socket closed with ${code}`);
  });
  await once(socket, "open");
  socket.send(hello(member));
  await ready.promise;
}

for (const member of members) await join(member);
await sleep(1500);
console.log("joined");
await lines.next();

const startTime = performance.now();
const elapsed = () => (performance.now() - startTime) / 1000;
if (rollsPerSecond) {
  while (elapsed() < seconds) {
    while (sent < elapsed() * rollsPerSecond) send(members[Math.floor(Math.random() * members.length)]);
    await sleep(1);
  }
} else {
  members.forEach(send);
  await sleep(seconds * 1000);
}
rolling = false;
while (delivered < expectedCount && elapsed() < seconds + 30) await sleep(1);
if (delivered !== expectedCount) throw new Error(`${delivered} of ${expectedCount} deliveries arrived`);
const duration = elapsed();
latencies.sort((a, b) => a - b);
console.log(delivered, duration, latencies[Math.floor(latencies.length * 0.99)]);
await lines.next();
process.exit();
