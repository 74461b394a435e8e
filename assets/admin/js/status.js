// The schema of /status.json, and the loop that polls it.

const POLL_INTERVAL_MS = 1000;
const TIMEOUT_MS = 5000;

/** Truncates a response body, such as a proxy's error page. */
const MAX_REASON_LENGTH = 200;

export const TRANSPORTS = /** @type {const} */ (["websocket", "udp", "bot"]);

/**
 * @typedef {(typeof TRANSPORTS)[number]} Transport
 * @typedef {Record<string, number>} Totals Counters since the server started.
 * @typedef {{ game: string, name: string, players: number, positions: [number, number, Transport][] }} Room
 * @typedef {{ url: string, connections: number, rooms: { game: string, name: string, connections: number }[] }} Server
 * @typedef {{ reachable: boolean, self: string, servers: Server[] }} Cluster
 */

/**
 * Keys follow the metric names.
 * @typedef {object} Status
 * @property {string} version
 * @property {number} uptimeSeconds
 * @property {"none" | "distant" | "slow" | "slowest" | "full"} strain The overload level.
 * @property {number} steps The tick count. The simulation does not tick while nobody is connected.
 * @property {number} stepSeconds The total duration of those ticks.
 * @property {Totals} sentBytes By transport.
 * @property {Totals} receivedBytes By transport.
 * @property {Totals} disconnects By reason.
 * @property {Totals} refusals Rejected connections, by reason.
 * @property {number} droppedDatagrams
 * @property {{ game: string, transport: Transport, count: number }[]} players
 * @property {number} watchers The spectator count.
 * @property {number} roomCount
 * @property {Room[]} rooms Only the largest, largest first.
 * @property {Cluster | null} cluster
 */

/**
 * Polls once a second while the page is visible, with at most one request in flight.
 * @param {(status: Status) => void} onStatus
 * @param {(reason: string) => void} onError
 */
export async function pollStatus(onStatus, onError) {
  for (;;) {
    while (document.hidden) {
      await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    }
    const interval = new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
    // An exception in a callback is logged, and must not end the loop.
    await fetchStatus()
      .then(onStatus, (error) => onError(error.name === "TimeoutError" ? "timed out" : error.message))
      .catch(reportError);
    await interval;
  }
}

/** @returns {Promise<Status>} */
async function fetchStatus() {
  const response = await fetch("status.json", { cache: "no-store", signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (response.ok) return response.json();
  throw new Error(`${response.status} ${await response.text()}`.trim().slice(0, MAX_REASON_LENGTH));
}

/**
 * @param {Status["players"]} players
 * @param {Transport} transport
 */
export function countPlayers(players, transport) {
  return sum(players.filter((entry) => entry.transport === transport).map(({ count }) => count));
}

/** @param {number[]} numbers */
export function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}
