// A TCP proxy on loopback that simulates faults of the link between a page and its server.

import { connect, createServer } from "node:net";
import { listenOnLoopback } from "./processes.js";

/**
 * Starts a proxy to `server`. The faults apply only to WebSockets.
 *
 * `dropTraffic` makes the open WebSockets discard everything, with no reset. `reset` destroys them. While `isRefusing`,
 * new ones are destroyed. `handshakes` holds the text of each WebSocket request.
 */
export async function startLinkProxy(t, server) {
  const links = new Set();
  const proxy = { isRefusing: false, handshakes: [] };
  const listener = createServer((client) => {
    const upstream = connect(new URL(server.url).port, "127.0.0.1");
    const link = { client, isDead: false };
    client.on("data", (bytes) => {
      if (!/^upgrade: websocket/im.test(bytes)) return;
      proxy.handshakes.push(String(bytes));
      links.add(link);
      if (proxy.isRefusing) client.destroy();
    });
    for (const [source, destination] of [[client, upstream], [upstream, client]]) {
      source.on("data", (bytes) => {
        if (!link.isDead && !client.destroyed) destination.write(bytes);
      });
      source.on("error", () => {});
      source.on("close", () => {
        if (!link.isDead) destination.end();
      });
    }
  });
  proxy.dropTraffic = () => {
    for (const link of links) link.isDead = true;
  };
  proxy.reset = () => {
    for (const { client } of links) client.destroy();
  };
  proxy.url = `http://${await listenOnLoopback(t, listener)}/`;
  return proxy;
}
