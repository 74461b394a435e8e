// Commands, servers and clients for the deployment tests. All use loopback, and are released when their test ends.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { PNG } from "pngjs";
import WebSocket from "ws";
import { countColors } from "../browser/browser.js";
import { LISTENING_PATTERN, LoggedProcess, addCleanup, createTemporaryDirectory } from "../browser/processes.js";
import { waitUntil } from "../browser/wait.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** Debian installs nginx in /usr/sbin, which is only on root's PATH. */
const PATH = `${process.env.PATH}:/usr/sbin`;

/** Runs a command to completion, and returns its standard output. A failure throws, with `code` and `stderr`. */
export async function runCommand(command, args, { env, cwd = ROOT } = {}) {
  const options = { cwd, env: { ...process.env, PATH, ...env }, maxBuffer: 64 << 20 };
  return (await promisify(execFile)(command, args, options)).stdout;
}

/**
 * Starts a command, and waits until its log matches `readyPattern`.
 * Returns the match, and `stop`, which sends SIGTERM and resolves to the exit code.
 */
export async function startProcess(t, command, args, { readyPattern, env, cwd }) {
  const child = new LoggedProcess(command, args, { cwd, env: { ...process.env, PATH, ...env } });
  const stop = () => child.stop("SIGTERM");
  addCleanup(t, stop);
  return { match: await child.waitForLog(readyPattern), stop };
}

/** Starts a game server from a command line, which may begin with a wrapper such as strace. */
export async function startServerCommand(t, [command, ...args], options) {
  const { match, stop } = await startProcess(t, command, args, { readyPattern: LISTENING_PATTERN, ...options });
  return { host: match[1], stop };
}

export async function findFreePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export async function startRedis(t) {
  const port = await findFreePort();
  const flags = ["--bind", "127.0.0.1", "--port", `${port}`, "--save", ""];
  await startProcess(t, "redis-server", flags, { readyPattern: /Ready to accept/, cwd: createTemporaryDirectory(t) });
  return `redis://localhost:${port}`;
}

/**
 * Connects a JSON client and joins Thoughts. A rejected handshake throws, with the HTTP status in the message.
 * `resumeSecret` resumes a session, and the remaining options are those of `ws`.
 */
export async function joinGame(t, url, { resumeSecret, ...options } = {}) {
  const socket = new WebSocket(url, resumeSecret ? [`resume.${resumeSecret}`] : [], options);
  addCleanup(t, () => socket.terminate());
  const received = [];
  let closeCode;
  socket.on("message", (text) => received.push(JSON.parse(text)));
  socket.on("close", (code) => (closeCode = code));
  await once(socket, "open");

  const send = (message) => socket.send(JSON.stringify(message));
  const waitForClose = () => waitUntil("a close code", () => closeCode);
  const waitForMessage = async (fields) => {
    const hasFields = (message) => Object.entries(fields).every(([key, value]) => message[key] === value);
    await waitUntil(`a message with ${JSON.stringify(fields)}`, () => received, (all) => all.some(hasFields));
    return received.find(hasFields);
  };
  const welcome = await waitForMessage({ type: "welcome" });
  // A player that joins after `game_state` is announced by `player_join`, which the tests wait for.
  await waitForMessage({ type: "game_state" });
  send({ type: "player_join", position: [1, 0, 2], color: [1, 0, 0] });
  return { ...welcome, send, waitForMessage, waitForClose };
}

/** Joins with the desktop client, and asserts that its screenshot is not blank. */
export async function assertClientRenders(t, client, args, env) {
  const cwd = createTemporaryDirectory(t);
  await runCommand(client, [...args, "--size", "320x200", "--screenshot", "screenshot.png"], { cwd, env });
  const colorCount = countColors(PNG.sync.read(readFileSync(join(cwd, "screenshot.png"))).data);
  assert(colorCount > 500, `expected more than 500 colours in the screenshot, got ${colorCount}`);
}

/** Asserts that `host` serves every file in assets/web verbatim, and every file that server/build.rs generates. */
export async function assertServesPages(host) {
  const directory = join(ROOT, "assets/web");
  const files = (await runCommand("git", ["ls-files", ":!*.d.ts"], { cwd: directory })).trim().split("\n");
  for (const file of files) {
    const served = Buffer.from(await (await fetch(`http://${host}/${file}`)).arrayBuffer());
    assert(served.equals(readFileSync(join(directory, file))), `/${file} differs from assets/web/${file}`);
  }
  for (const path of ["", "ships", "ships.html", "arena", "arena.html", "js/generated.js", "js/shader.js"]) {
    const { status } = await fetch(`http://${host}/${path}`);
    assert.equal(status, 200, `expected status 200 for /${path}, got ${status}`);
  }
}
