import assert from "node:assert/strict";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { MARKUP, PHONE, openPage, pauseFrames, waitForFrames, waitForText } from "./browser.js";
import { startServer } from "./processes.js";
import {
  buildSpawn,
  buildStatus,
  createTouchInput,
  getState,
  joinGame,
  joinMock,
  waitForEntity,
  waitForState,
} from "./ships-page.js";
import { waitUntil } from "./wait.js";

for (const game of ["ships", "arena"]) {
  const buildInput = (accel, turn) => ({ accel, turn, ...(game === "arena" && { fire: false }) });

  test(`${game}: two pages see each other join and leave`, async (t) => {
    const server = await startServer(t, "--game", game);
    const [first, second] = [await joinGame(t, server.url), await joinGame(t, server.url + game)];
    await waitForEntity(first, (await getState(second)).local.id);
    await waitForEntity(second, (await getState(first)).local.id);
    await waitForText(first, "#population", "2");
    await second.close();
    await waitForText(first, "#population", "1");
  });

  test(`${game}: a held key accelerates the ship, also after a server restart`, async (t) => {
    const server = await startServer(t, "--bots", "3");
    const page = await joinGame(t, server.url + game, { allowNetworkErrors: true });
    await page.keyboard.down("ArrowUp");
    await waitForState(page, ({ local }) => local.speed > 0.025);

    await server.stop();
    await page.waitForSelector("#notice");
    await waitForState(page, ({ local, remotes }) => !local && remotes.length === 0);
    await server.start();
    await waitForState(page, ({ local, population }) => local?.speed > 0.025 && population === 4);
    await page.waitForSelector("#notice", { state: "hidden" });
  });

  test(`${game}: input is sent on change and after reconnecting, and is released on blur`, async (t) => {
    const { page, mock } = await joinMock(t, game);
    const expected = [];
    const waitForInputCount = (count) =>
      waitUntil(`${count} input messages`, () => mock.received, ({ length }) => length >= count);
    const assertNextInput = async (accel, turn) => {
      expected.push(buildInput(accel, turn));
      await waitForInputCount(expected.length);
      await waitForFrames(page, 5);
      assert.deepEqual(mock.received, expected);
    };
    const bindings = [
      { keys: ["KeyW", "ArrowUp"], accel: 1, turn: 0 },
      { keys: ["KeyS", "ArrowDown"], accel: -1, turn: 0 },
      { keys: ["KeyA", "ArrowLeft"], accel: 0, turn: 1 },
      { keys: ["KeyD", "ArrowRight"], accel: 0, turn: -1 },
    ];
    for (const { keys, accel, turn } of bindings) {
      for (const key of keys) {
        await page.keyboard.press(key);
        expected.push(buildInput(accel, turn));
        await assertNextInput(0, 0);
      }
    }
    await page.keyboard.down("KeyA");
    await assertNextInput(0, 1);
    mock.disconnect();
    await assertNextInput(0, 1);
    await pauseFrames(page);
    await page.evaluate(() => dispatchEvent(new Event("blur")));
    await waitForInputCount(expected.length + 1);
    assert.deepEqual(mock.received.at(-1), buildInput(0, 0));
  });

  test(`${game}: the joystick steers the ship to its direction and speed`, async (t) => {
    const { page, mock } = await joinMock(t, game, PHONE);
    const waitForInput = (accel, turn) => {
      const expected = buildInput(accel, turn);
      const isExpected = (input) => isDeepStrictEqual(input, expected);
      return waitUntil(JSON.stringify(expected), () => mock.received.at(-1), isExpected);
    };
    const sendVelocity = (vel) => mock.send({ event: "update", id: "me", pos: [0.5, 0.5], vel });
    const setTouches = await createTouchInput(page);
    sendVelocity([0.003, 0]);
    await setTouches({ selector: "#joystick", y: -0.9 });
    await waitForInput(1, 1);
    sendVelocity([0, -0.003]);
    await waitForInput(1, 0);
    sendVelocity([-0.03, 0]);
    await waitForInput(-1, -1);
    await setTouches();
    await waitForInput(0, 0);
  });

  test(`${game}: malformed messages are ignored, and ids are shown as plain text`, async (t) => {
    const { page, mock } = await joinMock(t, game);
    const update = { event: "update", id: "good", pos: [0.2, 0.2], vel: [0, 0] };
    mock.send(
      buildSpawn("good"),
      ...["", "{", "null", "7", "[]", "{}", Buffer.from([0, 255])],
      { event: "constructor", id: "good" },
      { event: "identity", id: {} },
      buildSpawn(null),
      buildSpawn("no-position", { pos: undefined }),
      { ...update, id: "unknown" },
      { ...update, pos: [null, 0.2] },
      { ...update, pos: [1e300, 0] },
      { ...update, vel: ["1", "0"] },
      buildStatus("good", { mass: -1 }),
      buildStatus("good", { kind: "toString" }),
      { event: "destroyPlayer", id: "unknown" },
      { event: "population", count: "many" },
      { event: "standings", reach: -1, leaders: null },
      { event: "standings", reach: 1, leaders: [null, { id: MARKUP, score: 3 }, { id: "x", score: MARKUP }] },
      buildSpawn(MARKUP),
      { event: "identity", id: MARKUP },
    );
    await waitForText(page, "#name", MARKUP);
    const { remotes, population } = await getState(page);
    const rendered = remotes.map(({ id, x, y, kind, mass }) => [id, x, y, kind, mass]);
    assert.deepEqual(rendered, [["me", 0.5, 0.5, "ship", 10], ["good", 0.5, 0.5, "ship", 10]]);
    assert.equal(population, 3);
    if (game === "arena") assert.deepEqual(await page.locator("#leaderboard span").allTextContents(), [MARKUP, "3"]);
    assert.equal(await page.locator("img").count(), 0);
  });

  test(`${game}: the server's population count is shown while the view is partial`, async (t) => {
    const { page, mock } = await joinMock(t, game);
    for (const [count, expected] of [[900, "900"], [null, "1"]]) {
      mock.send({ event: "population", count });
      await waitForText(page, "#population", expected);
    }
  });
}

test("the removal marker (-1, -1) does not move a ship, and a removed ship fades out", async (t) => {
  const { page, mock } = await joinMock(t, "ships");
  mock.send(buildSpawn("other"), { event: "update", id: "other", pos: [-1, -1], vel: [0, 0] }, buildSpawn("last"));
  assert.equal((await waitForEntity(page, "last")).remotes[0].motion.x, 0.5);
  mock.send({ event: "destroyPlayer", id: "other" });
  await waitForState(page, ({ remotes, fadingOutCount }) => remotes.length === 1 && fadingOutCount === 0);
});

test("ships extrapolate, reflect at walls, smooth small errors and snap on large ones", async (t) => {
  const { page } = await joinMock(t, "ships");
  const positions = await page.evaluate(async () => {
    const { Entity } = await import("./js/ships/entity.js");
    const bounds = { min: 0, max: 1 };
    const buildMotion = (x, vx) => ({ x, y: 0.5, vx, vy: 0 });
    const ship = new Entity("", buildMotion(0.8, 0.01), { kind: "ship", mass: 10, score: 0 }, 0);
    const getXAt = (now) => {
      ship.update(bounds, now, 0);
      return Number(ship.x.toFixed(3));
    };
    const positions = { extrapolated: getXAt(0.5), reflected: getXAt(1) };
    ship.setMotion(buildMotion(0.8, 0), bounds, 1);
    Object.assign(positions, { continuous: getXAt(1), smoothing: getXAt(1.1), smoothed: getXAt(2) });
    ship.setMotion(buildMotion(0.1, 0), bounds, 2);
    return { ...positions, snapped: getXAt(2) };
  });
  assert.deepEqual(positions, {
    extrapolated: 0.95,
    reflected: 0.86,
    continuous: 0.86,
    smoothing: 0.822,
    smoothed: 0.8,
    snapped: 0.1,
  });
});

test("Space fires, and so does the button while the joystick is held", async (t) => {
  const server = await startServer(t);
  const isShot = ({ kind }) => kind === "shot";
  const page = await joinGame(t, `${server.url}arena`, PHONE);
  await page.keyboard.down("Space");
  await waitForState(page, ({ remotes }) => remotes.some(isShot));
  await page.keyboard.up("Space");
  await waitForState(page, ({ remotes }) => !remotes.some(isShot));
  const setTouches = await createTouchInput(page);
  await setTouches({ selector: "#joystick", x: 0.9 }, { selector: "#fire-button" });
  await waitForState(page, ({ local, remotes }) => remotes.some(isShot) && local.speed > 0.0102);
});

test("the arena's camera follows the local ship and zooms out with mass, and a wreck shows a notice", async (t) => {
  const { page, mock } = await joinMock(t, "arena");
  const { camera: first } = await waitForState(page, ({ camera }) => camera.x === 0.5);
  mock.send({ event: "update", id: "me", pos: [-1, -1], vel: [0, 0] }, buildStatus("me", { mass: 90, score: 7 }));
  await waitForState(page, ({ camera }) => camera.x < -0.99 && camera.scale < 0.8 * first.scale);
  assert.deepEqual([await page.textContent("#mass"), await page.textContent("#score")], ["90", "7"]);
  mock.send(buildStatus("me", { kind: "wreck" }));
  await page.waitForSelector("#respawn-notice");
  mock.send(buildStatus("me", { kind: "shielded" }));
  await page.waitForSelector("#respawn-notice", { state: "hidden" });
});

test("hits and wrecks start an effect, but mass decay and leaving the view do not", async (t) => {
  const { page, mock } = await joinMock(t, "arena");
  await page.evaluate(async () => {
    const { effects } = await import("./js/ships/main.js");
    window.effectLog = [];
    effects.add = (kind, { id }) => window.effectLog.push(`${kind} ${id}`);
  });
  mock.send(...["a", "b", "c", "d"].map((id) => buildSpawn(id, { mass: 60 })));
  mock.send(buildStatus("a", { mass: 54 }), buildStatus("b", { kind: "wreck" }), buildStatus("c", { mass: 59 }));
  mock.send({ event: "destroyPlayer", id: "d" }, buildSpawn("last"));
  await waitForEntity(page, "last");
  assert.deepEqual(await page.evaluate(() => window.effectLog), ["hit a", "wreck b"]);
});

test("the canvas uses the device pixel ratio, and is static under reduced motion", async (t) => {
  const { page, mock } = await joinMock(t, "arena", { deviceScaleFactor: 2, reducedMotion: "reduce" });
  mock.send(buildSpawn("hole", { kind: "hole", pos: [0.6, 0.5] }));
  await waitForState(page, ({ local, remotes }) => local.opacity === 1 && remotes[0]?.opacity === 1);
  const captureCanvas = () => page.$eval("#viewport", (canvas) => canvas.toDataURL());
  const isStatic = async () => {
    const before = await captureCanvas();
    await waitForFrames(page, 5);
    return before === (await captureCanvas());
  };
  assert.equal(await page.$eval("#viewport", ({ width }) => width), 2 * page.viewportSize().width);
  await waitUntil("no change in 5 frames", isStatic);
  await page.emulateMedia({ reducedMotion: "no-preference" });
  await waitUntil("a change in 5 frames", isStatic, (result) => !result);
});

test("the navigation links reach all three games", async (t) => {
  const page = await openPage(t, (await startServer(t)).url);
  for (const game of ["ships", "arena", "thoughts"]) {
    await page.getByRole("link", { name: game }).click();
    await waitUntil(`the title ${game}`, () => page.title(), (title) => title.toLowerCase() === game);
  }
});
