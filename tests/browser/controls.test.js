import assert from "node:assert/strict";
import { test } from "node:test";
import { PHONE, pauseFrames, waitForFrames } from "./browser.js";
import { startServer } from "./processes.js";
import { getDistance, getState, joinGame, moveToOrigin, waitForState } from "./thoughts-page.js";
import { waitUntil } from "./wait.js";

/** `waitForOffset` takes a predicate on the player's offset from the origin, along the initial camera's axes. */
async function joinAtOrigin(t, options) {
  const page = await joinGame(t, (await startServer(t)).url, options);
  const { local: start } = await getState(page);
  await moveToOrigin(page);
  // The camera initially faces the origin.
  const [x, z] = [-start.x / getDistance(start), -start.z / getDistance(start)];
  const getOffset = async () => {
    const { local } = await getState(page);
    return { forward: local.x * x + local.z * z, right: local.z * x - local.x * z };
  };
  const waitForOffset = (isExpected) => waitUntil(String(isExpected), getOffset, isExpected);
  return { page, waitForOffset };
}

/** The boundary also stops a player, so this first moves it to the origin. */
async function assertStationary(page) {
  await waitForFrames(page, 2);
  await moveToOrigin(page);
  await waitForFrames(page, 5);
  assert.equal(getDistance((await getState(page)).local), 0);
}

/** Drags a joystick from its centre by `right` and `down` radii. Returns a function that ends the touch. */
async function dragJoystick(page, selector, right, down) {
  const devtools = await page.context().newCDPSession(page);
  const sendTouch = (type, ...touchPoints) => devtools.send("Input.dispatchTouchEvent", { type, touchPoints });
  const box = await page.locator(selector).boundingBox();
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  await sendTouch("touchStart", { x, y });
  await sendTouch("touchMove", { x: x + (right * box.width) / 2, y: y + (down * box.height) / 2 });
  return () => sendTouch("touchEnd");
}

test("the joystick moves the player until the touch ends", async (t) => {
  const { page, waitForOffset } = await joinAtOrigin(t, PHONE);
  const endTouch = await dragJoystick(page, "#move-joystick", 0, -1);
  await waitForOffset(({ forward, right }) => forward > 1 + Math.abs(right));
  await endTouch();
  await assertStationary(page);
});

test("the shape button cycles through all three shapes", async (t) => {
  const { page } = await joinAtOrigin(t, PHONE);
  for (const shape of [1, 2, 0]) {
    await page.tap("#shape-button");
    await waitForState(page, ({ local }) => local.shape === shape);
  }
});

test("orbiting the camera changes the forward direction", async (t) => {
  const { page, waitForOffset } = await joinAtOrigin(t);
  // Both keys must take effect in the same frame, or the path would depend on the delay between them.
  const resumeFrames = await pauseFrames(page);
  await page.keyboard.down("ArrowLeft");
  await page.keyboard.down("KeyW");
  await resumeFrames();
  await waitForOffset(({ forward, right }) => -right > 1 + Math.abs(forward));
});

test("the player stops when focus is lost with a key held", async (t) => {
  const { page } = await joinAtOrigin(t);
  await page.keyboard.down("KeyW");
  await waitForState(page, ({ local }) => getDistance(local) > 1);
  // Under automation, a page gets no real `blur` event.
  await page.evaluate(() => window.dispatchEvent(new FocusEvent("blur")));
  await assertStationary(page);
});

test("keys are matched by physical position: on AZERTY, on Cyrillic and with caps lock", async (t) => {
  const { page, waitForOffset } = await joinAtOrigin(t);
  const devtools = await page.context().newCDPSession(page);
  const keys = [
    ["KeyW", "z", ({ forward, right }) => forward > 1 + Math.abs(right)],
    ["KeyA", "q", ({ forward, right }) => -right > 1 + Math.abs(forward)],
    ["KeyS", "ы", ({ forward, right }) => -forward > 1 + Math.abs(right)],
    ["KeyD", "D", ({ forward, right }) => right > 1 + Math.abs(forward)],
  ];
  for (const [code, key, isExpected] of keys) {
    await devtools.send("Input.dispatchKeyEvent", { type: "keyDown", code, key });
    await waitForOffset(isExpected);
    await devtools.send("Input.dispatchKeyEvent", { type: "keyUp", code, key: key.toLowerCase() });
    await assertStationary(page);
  }
});

test("sound starts off, and the button toggles it", async (t) => {
  const beforeLoad = (page) =>
    page.addInitScript(() => {
      window.AudioContext = class extends AudioContext {
        constructor(...options) {
          super(...options);
          window.audio = this;
        }
      };
    });
  const { page } = await joinAtOrigin(t, { beforeLoad });
  const getSoundState = async () => [
    await page.getAttribute("#sound", "aria-pressed"),
    await page.evaluate(() => window.audio?.state === "running"),
  ];
  await page.keyboard.press("Space");
  await waitForFrames(page, 2);
  assert.deepEqual(await getSoundState(), ["false", false]);

  for (const isOn of [true, false]) {
    await page.click("#sound");
    const expected = `${isOn},${isOn}`;
    await waitUntil(`aria-pressed,running = ${expected}`, getSoundState, (state) => state.join() === expected);
  }
});
