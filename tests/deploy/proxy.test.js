// The server behind each reverse proxy. Clients connect from several loopback addresses.

import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { get } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { getProgramPath, listenOnLoopback } from "../browser/processes.js";
import { waitUntil } from "../browser/wait.js";
import { assertClientRenders, findFreePort, joinGame, startRedis, startServerCommand } from "./harness.js";
import { startCaddy, startNginx } from "./proxies.js";
import { BUSY_ROOM_FLAGS, READ_BYTES_PER_SECOND, startSlowReader } from "./slow-reader.js";

/** Several of the server's send windows. Without end-to-end flow control, the proxy buffers megabytes. */
const MAX_UNREAD_BYTES = 256 << 10;

const startServer = (t, flags, env) =>
  startServerCommand(t, [getProgramPath("THOUGHTS_SERVER"), "--listen", "127.0.0.1:0", ...flags], { env });

const bindTo = (localAddress, options) => ({ localAddress, family: 4, ...options });

async function fetchSentBytes(adminHost) {
  const metrics = await (await fetch(`http://${adminHost}/metrics`)).text();
  const match = metrics.match(/^thoughts_sent_bytes_total\{transport="websocket"\} (\d+)/m);
  assert(match, `expected thoughts_sent_bytes_total for WebSockets in:\n${metrics}`);
  return Number(match[1]);
}

for (const [name, startProxy] of Object.entries({ Caddy: startCaddy, nginx: startNginx })) {
  const startBehindProxy = async (t, ...flags) =>
    startProxy(t, (await startServer(t, flags)).host, await findFreePort());

  test(`through ${name}, players see each other move`, async (t) => {
    const { socketUrl, ca } = await startBehindProxy(t);
    const [ann, bob] = [await joinGame(t, socketUrl, { ca }), await joinGame(t, socketUrl, { ca })];
    await ann.waitForMessage({ type: "player_join", playerId: bob.playerId });
    bob.send({ type: "position_update", position: [2, 0, 2] });
    await ann.waitForMessage({ type: "position_update", playerId: bob.playerId });
  });

  test(`through ${name}, a player resumes`, async (t) => {
    const { socketUrl, ca } = await startBehindProxy(t);
    const first = await joinGame(t, socketUrl, { ca });
    const second = await joinGame(t, socketUrl, { ca, resumeSecret: first.secret });
    assert.equal(second.playerId, first.playerId);
    assert.equal(await first.waitForClose(), 4000);
  });

  test(`through ${name}, the per-address limit uses the client's real address, not its headers`, async (t) => {
    const { socketUrl, ca } = await startBehindProxy(t, "--max-per-address", "1");
    await joinGame(t, socketUrl, bindTo("127.0.0.2", { ca }));
    await assert.rejects(joinGame(t, socketUrl, bindTo("127.0.0.2", { ca })), /429/);
    for (const spoofed of ["127.0.0.3", "127.0.0.3, 127.0.0.4", ["127.0.0.3", "127.0.0.4"], ""]) {
      const headers = { "X-Forwarded-For": spoofed, "X-Thoughts-Relayed": `${"0".repeat(32)} 127.0.0.3` };
      await assert.rejects(joinGame(t, socketUrl, bindTo("127.0.0.2", { ca, headers })), /429/);
    }
    await joinGame(t, socketUrl, bindTo("127.0.0.3", { ca, headers: { "X-Forwarded-For": "127.0.0.2" } }));
  });

  test(`${name} appends to the X-Forwarded-For of a trusted second hop, and replaces any other`, async (t) => {
    const upstream = createServer((request, response) => response.end(request.headers["x-forwarded-for"]));
    const host = await listenOnLoopback(t, upstream);
    const { url, ca } = await startProxy(t, host, await findFreePort(), { trustedProxy: "127.0.0.5" });
    const fetchForwardedFor = async (localAddress) => {
      const options = bindTo(localAddress, { ca, agent: false, headers: { "X-Forwarded-For": "192.0.2.1" } });
      const [response] = await once(get(url, options), "response");
      return text(response);
    };
    assert.equal(await fetchForwardedFor("127.0.0.5"), "192.0.2.1, 127.0.0.5");
    assert.equal(await fetchForwardedFor("127.0.0.2"), "127.0.0.2");
  });

  test(`through ${name}, a slow reader stays connected and its unread bytes stay bounded`, async (t) => {
    const adminHost = `127.0.0.1:${await findFreePort()}`;
    const reader = await startSlowReader(t, await startBehindProxy(t, ...BUSY_ROOM_FLAGS, "--admin-listen", adminHost));
    // The last sample is past the server's 15 s timeout for a stalled reader.
    for (const seconds of [8, 11, 14, 17]) {
      const expectedBytes = seconds * READ_BYTES_PER_SECOND;
      await waitUntil(
        `${expectedBytes} bytes read, or a close`,
        () => ({ readBytes: reader.readBytes, closeCode: reader.closeCode }),
        ({ readBytes, closeCode }) => readBytes >= expectedBytes || closeCode !== undefined,
      );
      assert.equal(reader.closeCode, undefined, `expected an open connection, got close code ${reader.closeCode}`);
      const unreadBytes = (await fetchSentBytes(adminHost)) - reader.readBytes;
      t.diagnostic(`${unreadBytes} bytes unread after ${reader.readBytes} read`);
      assert(unreadBytes < MAX_UNREAD_BYTES, `expected under ${MAX_UNREAD_BYTES} unread bytes, got ${unreadBytes}`);
    }
  });

  test(`through ${name}, --allow-origin accepts the server's own origin`, async (t) => {
    const { url, socketUrl, ca } = await startBehindProxy(t, "--allow-origin", "example.org");
    await joinGame(t, socketUrl, { ca, origin: url });
    await assert.rejects(joinGame(t, socketUrl, { ca, origin: "https://example.net" }), /403/);
  });

  test(`through ${name}, the desktop client gets a token and joins over UDP`, async (t) => {
    const { url, socketUrl, ca, trustEnv } = await startBehindProxy(t);
    const player = await joinGame(t, socketUrl, { ca });
    await assertClientRenders(t, getProgramPath("THOUGHTS_CLIENT"), [url], trustEnv);
    await player.waitForMessage({ type: "player_join" });
  });

  test(`a server proxies connections to a room's owner behind ${name}`, async (t) => {
    const [redis, port] = [await startRedis(t), await findFreePort()];
    const getClusterFlags = (url) => ["--redis", redis, "--advertise", url];
    const startEdgeServer = async (env) => {
      const host = `127.0.0.1:${await findFreePort()}`;
      const command = [getProgramPath("THOUGHTS_SERVER"), "--listen", host, ...getClusterFlags(`http://${host}`)];
      return startServerCommand(t, command, { env });
    };
    const owner = await startServer(t, [...getClusterFlags(`https://localhost:${port}`), "--max-per-address", "1"]);
    const { socketUrl, ca, trustEnv } = await startProxy(t, owner.host, port);
    const ann = await joinGame(t, socketUrl, bindTo("127.0.0.2", { ca }));

    const edge = await startEdgeServer(trustEnv);
    const edgeUrl = `ws://${edge.host}/ws`;
    const withForwardedFor = (address, options) => ({ headers: { "X-Forwarded-For": address }, ...options });
    const bob = await joinGame(t, edgeUrl, withForwardedFor("127.0.0.3"));
    await ann.waitForMessage({ type: "player_join", playerId: bob.playerId });
    ann.send({ type: "shape_update", shape: 2 });
    await bob.waitForMessage({ type: "shape_update", playerId: ann.playerId });

    await t.test("the owner limits the player's address, not the proxying server's", async () => {
      await assert.rejects(joinGame(t, edgeUrl, withForwardedFor("127.0.0.2")), /429/);
    });
    await t.test("a proxied player resumes", async () => {
      const resumed = await joinGame(t, edgeUrl, withForwardedFor("127.0.0.4", { resumeSecret: bob.secret }));
      assert.equal(resumed.playerId, bob.playerId);
    });
    await t.test("the desktop client gets the owner's token", async () => {
      await assertClientRenders(t, getProgramPath("THOUGHTS_CLIENT"), [edge.host]);
    });
    await t.test("a server that does not trust the owner's certificate responds with 503", async () => {
      const untrusting = await startEdgeServer();
      await assert.rejects(joinGame(t, `ws://${untrusting.host}/ws`), /503/);
    });
  });
}

test("nginx serves certbot's challenge path over HTTP, and redirects other paths to HTTPS", async (t) => {
  const { httpUrl, webRoot } = await startNginx(t, (await startServer(t, [])).host, await findFreePort());
  const challengePath = ".well-known/acme-challenge";
  mkdirSync(join(webRoot, challengePath), { recursive: true });
  writeFileSync(join(webRoot, challengePath, "token"), "key authorization");
  const challenge = await fetch(`${httpUrl}/${challengePath}/token`, { redirect: "manual" });
  assert.deepEqual([challenge.status, await challenge.text()], [200, "key authorization"]);
  const page = await fetch(`${httpUrl}/arena?room=a`, { redirect: "manual" });
  assert.deepEqual([page.status, page.headers.get("location")], [308, "https://127.0.0.1/arena?room=a"]);
});

test("the desktop client rejects a certificate that the system does not trust", async (t) => {
  const { url } = await startCaddy(t, (await startServer(t, [])).host, await findFreePort());
  const expectedError = { code: 1, stderr: /cannot join: Cannot reach localhost:\d+: .*certificate/ };
  await assert.rejects(assertClientRenders(t, getProgramPath("THOUGHTS_CLIENT"), [url]), expectedError);
});
