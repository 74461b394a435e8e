// A JSON WebSocket that reconnects, resumes its session, and reports why it is down.

import { Backoff } from "./backoff.js";
import { reloadIfOutdated } from "./build-check.js";
import { REPLACED_CLOSE_CODE, RESUME_PREFIX } from "./generated.js";
import { Session } from "./session.js";
import { SilenceTimer } from "./silence-timer.js";

/** Also for the request that asks why a handshake failed. */
const HANDSHAKE_TIMEOUT_MS = 8000;
/** The server sends a heartbeat after 2 s without a message. */
const SILENCE_TIMEOUT_MS = 5000;

/** @typedef {Record<string, any>} Message */

/**
 * @typedef {object} Listener
 * @property {() => void} [onOpen]
 * @property {(message: Message) => void} onMessage
 * @property {() => void} onClose All state received so far is stale.
 */

/**
 * Resolves `path` against the page or its `?server=`, and copies its `?room=` and `?view=`.
 * @param {URL} pageUrl
 * @param {string} path
 * @returns {URL | undefined} An http(s) URL, unless `?server=` is invalid.
 */
export function getSocketUrl(pageUrl, path) {
  const server = pageUrl.searchParams.get("server")?.trim().replace(/^ws(s?):/i, "http$1:");
  let url = new URL(path, pageUrl);
  if (server) {
    try {
      url = new URL(server.includes("://") ? server : `${pageUrl.protocol}//${server}`);
    } catch {
      return undefined;
    }
    if (url.pathname.endsWith("/")) url.pathname += path;
    url.hash = "";
  }
  for (const name of ["room", "view"]) {
    const value = pageUrl.searchParams.get(name);
    if (value) url.searchParams.set(name, value);
  }
  return /^https?:$/.test(url.protocol) ? url : undefined;
}

export class Connection {
  room = "";
  /** Why the connection is down, or "". */
  #status = "Connecting…";
  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {Session | undefined} */
  #session;
  #backoff = new Backoff();
  #listener;
  #attemptCount = 0;
  #openCount = 0;
  /** Whether the last socket that received anything received a heartbeat. Other servers send none. */
  #expectsHeartbeat = false;

  /**
   * @param {URL | undefined} url From `getSocketUrl`.
   * @param {Listener} listener
   */
  constructor(url, listener) {
    this.#listener = listener;
    if (url) {
      this.room = url.searchParams.get("room")?.trim().toLowerCase() ?? "lobby";
      const session = (this.#session = new Session(`resume ${url}`));
      session.restore().then(() => this.#connect(url, session));
    } else {
      this.#status = "?server= must be an address, such as wss://example.com/ws";
    }
  }

  /** Text for the player, or "". */
  get notice() {
    return this.#status || (this.#session?.notice ?? "");
  }

  /** @param {Message} message Dropped while disconnected. */
  send(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  /**
   * @param {URL} url
   * @param {Session} session
   */
  #connect(url, session) {
    const socketUrl = new URL(url);
    socketUrl.searchParams.set("heartbeat", "1");
    const subprotocols = session.secret ? [RESUME_PREFIX + session.secret] : [];
    let socket;
    try {
      socket = this.#socket = new WebSocket(socketUrl.href.replace("http", "ws"), subprotocols);
    } catch {
      this.#status = "A page on HTTPS can only use a server on wss://";
      return;
    }
    this.#attemptCount += 1;
    let openedAt = Infinity;
    let hasSeenHeartbeat = false;

    /** @param {{code?: number, reason?: string}} event */
    const handleClose = ({ code, reason }) => {
      timer.stop();
      // On a dead link, the close event can take a minute.
      socket.onopen = socket.onmessage = socket.onclose = null;
      socket.close();
      this.#listener.onClose();
      if (code === REPLACED_CLOSE_CODE) {
        session.update("", "");
        this.#status = "This player has resumed elsewhere. Reload to join as another";
        return;
      }
      if (openedAt === Infinity) this.#diagnoseFailure(url);
      else this.#showRetry(reason ? `Disconnected: ${reason}` : "The connection was lost");
      const delay = this.#backoff.takeDelay(Math.max(performance.now() - openedAt, 0) / 1000, Math.random());
      setTimeout(() => this.#connect(url, session), 1000 * delay);
    };
    const timer = new SilenceTimer(() => handleClose({}));
    const restartTimer = () => (this.#expectsHeartbeat ? timer.start(SILENCE_TIMEOUT_MS) : timer.stop());
    timer.start(HANDSHAKE_TIMEOUT_MS);

    socket.onopen = () => {
      restartTimer();
      openedAt = performance.now();
      this.#openCount += 1;
      this.#status = "";
      this.#listener.onOpen?.();
      if (this.#attemptCount > 1) reloadIfOutdated();
    };
    socket.onmessage = ({ data }) => {
      const message = parseMessage(data);
      if (message?.secret) session.update(message.secret, message.playerId ?? message.id);
      if (message?.type === "heartbeat") hasSeenHeartbeat = true;
      else if (message) this.#listener.onMessage(message);
      this.#expectsHeartbeat = hasSeenHeartbeat;
      restartTimer();
    };
    socket.onclose = handleClose;
  }

  /**
   * Does not delay the next attempt, which a resume secret may get past the rejection.
   * @param {URL} url
   */
  async #diagnoseFailure(url) {
    // A new build may reject this one's handshake.
    reloadIfOutdated();
    const openCount = this.#openCount;
    const reason = await fetchRejectReason(url);
    if (this.#openCount === openCount) this.#showRetry(reason);
  }

  /** @param {string} reason */
  #showRetry(reason) {
    this.#status = `${reason}. Trying again…`;
  }
}

/**
 * @param {string} text
 * @returns {Message | undefined}
 */
function parseMessage(text) {
  try {
    return Object(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/**
 * Browsers hide a failed handshake's response, but the server sends the same one to a plain GET.
 * @param {URL} url
 */
async function fetchRejectReason(url) {
  const response = await fetch(url, { signal: AbortSignal.timeout?.(HANDSHAKE_TIMEOUT_MS) }).catch(() => {});
  const hasReason = response && !response.ok && response.headers.get("content-type")?.startsWith("text/plain");
  const reason = hasReason && (await response.text().catch(() => "")).trim().slice(0, 200);
  // The notice already says that the page retries.
  return reason ? `The server refused: ${reason.replace(/; try again.*/, "")}` : `Cannot reach ${url.host}`;
}
