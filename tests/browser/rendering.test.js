import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { PNG } from "pngjs";
import { countColors, openPage, waitForFrames, waitForNotice } from "./browser.js";
import { createTemporaryDirectory, getProgramPath, startServer } from "./processes.js";
import { joinGame } from "./thoughts-page.js";
import { TIMEOUT_MS, waitUntil } from "./wait.js";

/** Two images match if at most `MAX_MISMATCH_RATIO` of their pixels differ by more than `TOLERANCE` levels of 255. */
const MAX_MISMATCH_RATIO = 0.001;
const TOLERANCE = 4;

/** Renders a fixed scene with the desktop renderer. Returns the scene and its RGBA pixels. */
async function renderOnDesktop(t) {
  const file = join(createTemporaryDirectory(t), "desktop.png");
  const options = { timeout: 5 * TIMEOUT_MS };
  const { stdout } = await promisify(execFile)(getProgramPath("THOUGHTS_PORTRAIT"), [file], options);
  return { scene: JSON.parse(stdout), pixels: PNG.sync.read(await readFile(file)).data };
}

/** Renders `scene` with the page's renderer, on a separate canvas. Returns its RGBA pixels. */
async function renderInBrowser(page, scene) {
  const url = await page.evaluate(async ({ width, height, eye, focus, time, solids }) => {
    const { Renderer } = await import("./js/thoughts/renderer.js");
    const { PinholeCamera } = await import("./js/thoughts/pinhole-camera.js");
    window.testCanvas ??= document.createElement("canvas");
    window.testRenderer ??= new Renderer(window.testCanvas);
    Object.assign(window.testCanvas, { width, height });
    window.testRenderer.draw(new PinholeCamera(eye, focus, width, height), time, false, solids);
    return window.testCanvas.toDataURL();
  }, scene);
  return PNG.sync.read(Buffer.from(url.split(",")[1], "base64")).data;
}

function getMismatchRatio(a, b) {
  assert.equal(a.length, b.length);
  let mismatchCount = 0;
  for (let offset = 0; offset < a.length; offset += 4) {
    const channels = [offset, offset + 1, offset + 2];
    if (channels.some((channel) => Math.abs(a[channel] - b[channel]) > TOLERANCE)) mismatchCount++;
  }
  return mismatchCount / (a.length / 4);
}

/** Returns the RGBA pixels of the page with its HUD hidden. */
async function captureCanvas(page) {
  await page.evaluate(() => {
    for (const element of document.body.querySelectorAll("*")) {
      element.style.visibility = element.id === "viewport" ? "visible" : "hidden";
    }
  });
  return PNG.sync.read(await page.screenshot()).data;
}

/** A blank canvas has a few colours, and a rendered scene has thousands. */
function waitForCanvas(page, { isBlank }) {
  const getColorCount = async () => countColors(await captureCanvas(page));
  const isExpected = (count) => (isBlank ? count <= 1000 : count > 1000);
  return waitUntil(`${isBlank ? "at most" : "more than"} 1000 colours`, getColorCount, isExpected);
}

test("a fixed scene matches the desktop renderer's image, and a modified scene does not", async (t) => {
  const { scene, pixels } = await renderOnDesktop(t);
  const page = await joinGame(t, (await startServer(t)).url);
  const ratio = getMismatchRatio(await renderInBrowser(page, scene), pixels);
  t.diagnostic(`${(100 * ratio).toFixed(3)}% of pixels differ by more than ${TOLERANCE} levels`);
  assert(ratio <= MAX_MISMATCH_RATIO, `the mismatch ratio ${ratio} exceeds ${MAX_MISMATCH_RATIO}`);

  const [first, ...rest] = scene.solids;
  const changes = {
    "a missing solid": { solids: rest },
    "a solid offset by 0.1 units": { solids: [{ ...first, x: first.x + 0.1 }, ...rest] },
    "another shape": { solids: [{ ...first, shape: (first.shape + 1) % 3 }, ...rest] },
    "a darker solid": { solids: [{ ...first, color: first.color.map((channel) => 0.9 * channel) }, ...rest] },
    "a frame later": { time: scene.time + 1 / 60 },
  };
  for (const [name, change] of Object.entries(changes)) {
    const changedRatio = getMismatchRatio(await renderInBrowser(page, { ...scene, ...change }), pixels);
    assert(changedRatio > MAX_MISMATCH_RATIO, `${name} was not detected: the mismatch ratio is ${changedRatio}`);
  }
});

test("drawing resumes after the WebGL context is lost and restored", async (t) => {
  const page = await joinGame(t, `${(await startServer(t)).url}?scale=1`);
  await waitForCanvas(page, { isBlank: false });

  const extension = await page.evaluateHandle(() =>
    document.querySelector("#viewport").getContext("webgl2").getExtension("WEBGL_lose_context"),
  );
  await extension.evaluate((extension) => extension.loseContext());
  await waitForFrames(page, 3);
  await waitForCanvas(page, { isBlank: true });

  await extension.evaluate((extension) => extension.restoreContext());
  await waitForCanvas(page, { isBlank: false });
  const restored = await captureCanvas(page);
  const getChangedRatio = async () => getMismatchRatio(await captureCanvas(page), restored);
  const hasChanged = (ratio) => ratio > MAX_MISMATCH_RATIO;
  await waitUntil(`a mismatch ratio above ${MAX_MISMATCH_RATIO}`, getChangedRatio, hasChanged);
});

test("without WebGL2, the page shows a notice", async (t) => {
  const page = await openPage(t, (await startServer(t)).url, { flags: ["--disable-webgl2"] });
  await waitForNotice(page, (text) => /WebGL ?2/.test(text));
});

test("reduced motion disables lightning", async (t) => {
  const page = await joinGame(t, `${(await startServer(t)).url}?scale=1`);
  // A strike can be a minute away, so this samples a whole period, with the flag that the page passes to `draw`.
  const getMaxBrightnessIncrease = () =>
    page.evaluate(async () => {
      const { Renderer } = await import("./js/thoughts/renderer.js");
      const { PinholeCamera } = await import("./js/thoughts/pinhole-camera.js");
      const { STRIKE_PERIOD } = await import("./js/generated.js");
      const { draw } = Renderer.prototype;
      const reduceMotion = await new Promise((resolve) => {
        Renderer.prototype.draw = (camera, time, reduceMotion) => resolve(reduceMotion);
      });

      const canvas = Object.assign(document.createElement("canvas"), { width: 16, height: 8 });
      const [renderer, gl] = [new Renderer(canvas), canvas.getContext("webgl2")];
      const pixels = new Uint8Array(4 * 16 * 8);
      const levels = [];
      for (let time = 0; time < STRIKE_PERIOD; time += 0.2) {
        draw.call(renderer, new PinholeCamera([0, 5, 7], [0, 5, 0], 16, 8), time, reduceMotion, []);
        gl.readPixels(0, 0, 16, 8, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
        levels.push(pixels.reduce((sum, level) => sum + level) / pixels.length);
      }
      Renderer.prototype.draw = draw;
      return Math.max(...levels.slice(1).map((level, index) => level - levels[index]));
    });

  const defaultIncrease = await getMaxBrightnessIncrease();
  await page.emulateMedia({ reducedMotion: "reduce" });
  await waitForFrames(page, 2);
  const reducedIncrease = await getMaxBrightnessIncrease();
  assert(defaultIncrease > 5, `expected lightning to add more than 5 levels, got ${defaultIncrease}`);
  assert(reducedIncrease < 1, `expected less than 1 level with reduced motion, got ${reducedIncrease}`);
});
