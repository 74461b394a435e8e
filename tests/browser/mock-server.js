// A WebSocket server that a test scripts.

import { createServer } from "node:http";
import { WebSocketServer } from "ws";
import { listenOnLoopback } from "./processes.js";

/**
 * Starts a server that sends `initialMessages` on each connection.
 *
 * `received` holds the clients' parsed messages. `send` sends each argument to every client: a string or Buffer as a
 * raw frame, and anything else as JSON. `disconnect` closes every connection, with an optional code and reason.
 */
export async function startMockServer(t, ...initialMessages) {
  const httpServer = createServer();
  const socketServer = new WebSocketServer({ server: httpServer });
  const received = [];
  socketServer.on("connection", (socket) => {
    socket.on("message", (text) => received.push(JSON.parse(text)));
    for (const message of initialMessages) socket.send(encodeFrame(message));
  });
  const send = (...messages) => {
    for (const socket of socketServer.clients) {
      for (const message of messages) socket.send(encodeFrame(message));
    }
  };
  const disconnect = (code, reason) => {
    for (const socket of socketServer.clients) socket.close(code, reason);
  };
  return { url: `ws://${await listenOnLoopback(t, httpServer)}/ws`, received, send, disconnect };
}

function encodeFrame(message) {
  return typeof message === "string" || Buffer.isBuffer(message) ? message : JSON.stringify(message);
}
