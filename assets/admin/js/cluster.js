// The servers of a cluster, and the rooms that each owns.

import { createElement, createRow, getElement, renderList, setText } from "./dom.js";
import { formatCount, formatQuantity } from "./format.js";
import { sum } from "./status.js";

/** @import { Cluster, Server } from "./status.js" */

/** Only a server's largest rooms are listed. */
const MAX_LISTED_ROOMS = 10;

/** @param {Cluster | null} cluster */
export function showCluster(cluster) {
  getElement("#cluster", HTMLElement).hidden = !cluster;
  if (!cluster) return;
  const total = formatQuantity(sum(cluster.servers.map(({ connections }) => connections)), "connection");
  setText("#servers-note", cluster.reachable ? `${total} in all` : "unknown without Redis");
  const servers = cluster.servers.toSorted((a, b) => a.url.localeCompare(b.url, "en", { numeric: true }));
  renderList("#servers", servers, (server) => createServerCard(server, server.url === cluster.self));
}

/**
 * @param {Server} server
 * @param {boolean} isSelf Whether it serves this page.
 */
function createServerCard({ url, connections, rooms }, isSelf) {
  const largest = rooms.toSorted((a, b) => b.connections - a.connections).slice(0, MAX_LISTED_ROOMS);
  const rows = largest.map((room) => createRow([room.name, room.game, formatCount(room.connections)]));
  const omittedCount = rooms.length - largest.length;
  if (omittedCount > 0) rows.push(createRow([`and ${formatCount(omittedCount)} more`, "", ""]));
  const summary = `${isSelf ? "this server · " : ""}${formatQuantity(connections, "connection")}`;
  const children = [createElement("h3", [url]), createElement("small", [summary]), createElement("table", rows)];
  return createElement("section", children, isSelf ? "card self" : "card");
}
