// Child processes, temporary directories and listeners. Each is released when its test ends.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { waitUntil } from "./wait.js";

/** Matches the line that the server logs once it listens. Group 1 is its `host:port`. */
export const LISTENING_PATTERN = /open http:\/\/([^/\s]+:\d+)\//;

const cleanupsByTest = new WeakMap();

/** Runs `cleanup` when test `t` ends, last registered first. Unlike `t.after`, all run even if one throws. */
export function addCleanup(t, cleanup) {
  if (!cleanupsByTest.has(t)) {
    cleanupsByTest.set(t, []);
    t.after(() => runCleanups(cleanupsByTest.get(t)));
  }
  cleanupsByTest.get(t).unshift(cleanup);
}

async function runCleanups(cleanups) {
  const errors = [];
  for (const cleanup of cleanups) {
    try {
      await cleanup();
    } catch (error) {
      errors.push(error);
    }
  }
  if (errors.length > 0) throw errors[0];
}

export function getProgramPath(variable) {
  assert(process.env[variable], `${variable} must be the path of a program; tests/run sets it`);
  return process.env[variable];
}

export function createTemporaryDirectory(t) {
  const directory = mkdtempSync(join(tmpdir(), "thoughts-"));
  addCleanup(t, () => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

/** Binds `server` to an ephemeral loopback port, and returns its `host:port`. */
export async function listenOnLoopback(t, server) {
  const sockets = [];
  server.on("connection", (socket) => sockets.push(socket));
  addCleanup(t, () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `127.0.0.1:${server.address().port}`;
}

/** A child process whose standard output and error are captured in one log. `options` are those of `spawn`. */
export class LoggedProcess {
  #child;
  #log = "";
  #hasExited = false;
  #exitCode;

  constructor(command, args, options) {
    this.#child = spawn(command, args, options);
    this.#child.stdout.on("data", (text) => (this.#log += text));
    this.#child.stderr.on("data", (text) => (this.#log += text));
    this.#child.on("error", (error) => (this.#log += `${error}\n`));
    this.#exitCode = new Promise((resolve) => {
      this.#child.on("close", (code) => {
        this.#hasExited = true;
        resolve(code);
      });
    });
  }

  /** Returns the first match of `pattern` in the log. Fails at once if the process exits without one. */
  async waitForLog(pattern) {
    const command = this.#child.spawnfile;
    await waitUntil(`${command} to log ${pattern}`, () => this.#log, (log) => pattern.test(log) || this.#hasExited);
    const match = this.#log.match(pattern);
    assert(match, `${command} exited before logging ${pattern}:\n${this.#log}`);
    return match;
  }

  /** Resolves to the exit code, or to null if `signal` terminated the process. */
  stop(signal) {
    this.#child.kill(signal);
    return this.#exitCode;
  }
}

/** The server binary. It keeps its port across a restart. */
export class Server {
  host = "127.0.0.1:0";
  #flags;
  #process;

  constructor(...flags) {
    this.#flags = flags;
  }

  get url() {
    return `http://${this.host}/`;
  }

  async start() {
    this.#process = new LoggedProcess(getProgramPath("THOUGHTS_SERVER"), ["--listen", this.host, ...this.#flags]);
    this.host = (await this.waitForLog(LISTENING_PATTERN))[1];
    return this;
  }

  waitForLog(pattern) {
    return this.#process.waitForLog(pattern);
  }

  async stop() {
    await this.#process?.stop("SIGKILL");
  }
}

export function startServer(t, ...flags) {
  const server = new Server(...flags);
  addCleanup(t, () => server.stop());
  return server.start();
}
