// A player on a slow link. It parses frames at the link's rate, so it answers a ping only after all earlier bytes.

import { once } from "node:events";
import { connect as connectTcp } from "node:net";
import { Duplex } from "node:stream";
import { connect as connectTls } from "node:tls";
import WebSocket from "ws";
import { addCleanup } from "../browser/processes.js";

export const READ_BYTES_PER_SECOND = 50_000;

/** The server flags that produce several times `READ_BYTES_PER_SECOND` for one client. */
export const BUSY_ROOM_FLAGS = ["--bots", "200"];

const READ_INTERVAL_MS = 20;

/** The most unused read time that carries over, which bounds the burst after a late timer. */
const MAX_CREDIT_MS = 100;

/** Wraps `socket` in a stream that reads at `READ_BYTES_PER_SECOND`, and calls `onRead` with each byte count. */
function throttleReads(socket, onRead) {
  const stream = new Duplex({
    read() {},
    write: (chunk, _, callback) => socket.write(chunk, callback),
    destroy(error, callback) {
      clearInterval(timer);
      socket.destroy();
      callback(error);
    },
  });
  let lastReadTime = performance.now();
  const timer = setInterval(() => {
    const now = performance.now();
    const allowedBytes = Math.floor((Math.min(now - lastReadTime, MAX_CREDIT_MS) * READ_BYTES_PER_SECOND) / 1000);
    lastReadTime = now;
    const chunk = socket.read(Math.min(allowedBytes, socket.readableLength));
    if (chunk) {
      onRead(chunk.length);
      stream.push(chunk);
    }
  }, READ_INTERVAL_MS);
  socket.on("error", (error) => stream.destroy(error));
  socket.on("close", () => stream.destroy());
  return stream;
}

/**
 * Joins Thoughts at `socketUrl`, which is `wss:` if `ca` is given. Returns an object that is updated while it reads:
 * `readBytes`, `closeCode`, and `lagSamples`, with each message's `elapsedMs` since connecting and its age `lagMs`.
 */
export async function startSlowReader(t, { socketUrl, ca }) {
  const reader = { readBytes: 0, closeCode: undefined, lagSamples: [] };
  const createConnection = ({ host, port }) => {
    const socket = ca ? connectTls({ host, port, ca, servername: host }) : connectTcp({ host, port });
    return throttleReads(socket.setNoDelay(), (byteCount) => (reader.readBytes += byteCount));
  };
  const socket = new WebSocket(socketUrl, { createConnection });
  addCleanup(t, () => socket.terminate());
  const startTime = Date.now();
  socket.on("message", (text) => {
    const [now, { timestamp }] = [Date.now(), JSON.parse(text)];
    if (timestamp) reader.lagSamples.push({ elapsedMs: now - startTime, lagMs: now - timestamp });
  });
  socket.on("close", (code) => (reader.closeCode = code));
  await once(socket, "open");
  // `close` follows every error, and records it as code 1006.
  socket.on("error", () => {});
  socket.send(JSON.stringify({ type: "player_join", position: [0, 0, 0], color: [1, 0, 0] }));
  return reader;
}
