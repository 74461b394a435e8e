// The summary cards and the tables.

import { createRow, getElement, renderList, setText } from "./dom.js";
import { formatByteRate, formatCount, formatDuration, formatMilliseconds } from "./format.js";
import { TRANSPORTS, countPlayers, sum } from "./status.js";

/** @import { Sample } from "./history.js" */
/** @import { Status, Totals } from "./status.js" */

/**
 * @param {Status} status
 * @param {Sample} sample The rates derived from `status`.
 */
export function showSummary(status, sample) {
  const { players, rooms, roomCount, strain: overloadLevel } = status;
  setText("#server-info", `version ${status.version} · up ${formatDuration(status.uptimeSeconds)}`);
  setText("#players", formatCount(sum(players.map((entry) => entry.count))));
  setText("#spectators", formatCount(status.watchers));
  setText("#room-count", formatCount(roomCount));
  setText("#tick-time", formatMilliseconds(sample.tick));
  setText("#send-rate", formatByteRate(sample.sent));
  setText("#overload-level", overloadLevel);
  getElement("#overload-level", HTMLElement).classList.toggle("warning", overloadLevel !== "none");

  renderList("#games", getGameRows(players), createRow);
  renderList("#disconnects", getReasonRows(status.disconnects), createRow);
  renderList("#rejections", getReasonRows(status.refusals), createRow);
  setText("#dropped", formatCount(status.droppedDatagrams));

  const truncationNote = roomCount > rooms.length ? `the ${rooms.length} largest of ${formatCount(roomCount)}` : "";
  setText("#rooms-note", roomCount === 0 ? "none" : truncationNote);
}

/** @param {Status["players"]} players */
function getGameRows(players) {
  return [...new Set(players.map(({ game }) => game))].sort().map((game) => {
    const entries = players.filter((entry) => entry.game === game);
    return [game, ...TRANSPORTS.map((transport) => formatCount(countPlayers(entries, transport)))];
  });
}

/** @param {Totals} totals */
function getReasonRows(totals) {
  return Object.entries(totals)
    .filter(([, total]) => total > 0)
    .sort(([a, aTotal], [b, bTotal]) => bTotal - aTotal || a.localeCompare(b))
    .map(([reason, total]) => [reason.replaceAll("_", " "), formatCount(total)]);
}
