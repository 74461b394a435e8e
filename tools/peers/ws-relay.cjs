// The Thoughts protocol on Node's `ws`, as most small games would write it.
// usage: node ws-relay.cjs PORT
const { WebSocketServer } = require("ws");
const { randomUUID } = require("node:crypto");

const rooms = new Map();
const roundCoordinate = (value) => Math.round(value * 100) / 100;
const isInBounds = (position) => Array.isArray(position) && Math.abs(position[0]) <= 50 && Math.abs(position[2]) <= 50;

new WebSocketServer({ host: "127.0.0.1", port: Number(process.argv[2]) }).on("connection", (ws, request) => {
  if (!rooms.has(request.url)) rooms.set(request.url, new Map());
  const players = rooms.get(request.url);
  const playerId = randomUUID().slice(-9);
  const encode = (type, fields) => Buffer.from(JSON.stringify({ type, ...fields, timestamp: Date.now() }));
  const relay = (type, fields) => {
    const bytes = encode(type, { playerId, ...fields });
    for (const recipient of players.keys()) if (recipient !== ws) recipient.send(bytes, { binary: false });
  };

  ws.send(encode("welcome", { playerId }), { binary: false });
  ws.on("error", () => ws.terminate());
  ws.on("close", () => {
    const hadJoined = players.delete(ws);
    if (hadJoined) relay("player_leave", {});
  });
  ws.on("message", (text) => {
    let message;
    try {
      message = JSON.parse(text);
    } catch {
      return;
    }
    const player = players.get(ws);
    if (message?.type === "player_join" && !player && isInBounds(message.position)) {
      ws.send(encode("game_state", { players: [...players.values()] }), { binary: false });
      const fields = { position: message.position.map(roundCoordinate), color: message.color, shape: message.shape };
      players.set(ws, { playerId, ...fields });
      relay(message.type, fields);
    } else if (message?.type === "position_update" && player && isInBounds(message.position)) {
      player.position = message.position.map(roundCoordinate);
      relay(message.type, { position: player.position });
    } else if (message?.type === "shape_update" && player && [0, 1, 2].includes(message.shape)) {
      player.shape = message.shape;
      relay(message.type, { shape: message.shape });
    }
  });
});
