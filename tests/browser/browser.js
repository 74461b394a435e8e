// Chromium, and helpers that apply to any page.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { addCleanup, startServer } from "./processes.js";
import { TIMEOUT_MS, waitUntil } from "./wait.js";

/** Small, because every pixel is traced on the CPU. */
const VIEWPORT = { width: 320, height: 200 };

export const PHONE = { viewport: { width: 320, height: 480 }, hasTouch: true, isMobile: true };

/** Creates an `img` element if a page parses it as HTML. */
export const MARKUP = "<img src=x>";

/** Chromium logs these for a failed request, and a page cannot suppress them. */
const NETWORK_ERROR = /^(WebSocket connection to .* failed|Failed to load resource)/;

export function launchBrowser(...flags) {
  const executablePath =
    process.env.CHROMIUM ??
    process.env.PATH.split(delimiter)
      .map((directory) => join(directory, "chromium"))
      .find(existsSync);
  assert(executablePath, "chromium must be on the PATH, or named by CHROMIUM");
  const args = ["--no-sandbox", "--use-angle=swiftshader", "--enable-unsafe-swiftshader", ...flags];
  return chromium.launch({ executablePath, args, timeout: TIMEOUT_MS });
}

/**
 * Opens `url` in a new browser, and fails test `t` if the page throws or logs an error.
 *
 * `allowNetworkErrors` ignores failed requests, `flags` are Chromium's, and `beforeLoad` is called with the page before
 * it navigates. The remaining options are those of Playwright's `newContext`.
 */
export async function openPage(t, url, { allowNetworkErrors = false, flags = [], beforeLoad, ...options } = {}) {
  const browser = await launchBrowser(...flags);
  const errors = [];
  addCleanup(t, () => browser.close());
  addCleanup(t, () => assert.deepEqual(errors, [], `the page reported errors:\n${errors.join("\n")}`));

  const page = await (await browser.newContext({ viewport: VIEWPORT, ...options })).newPage();
  page.setDefaultTimeout(TIMEOUT_MS);
  page.on("pageerror", (error) => errors.push(error.stack ?? error.message));
  page.on("console", (message) => {
    const isAllowed = allowNetworkErrors && NETWORK_ERROR.test(message.text());
    if (message.type() === "error" && !isAllowed) errors.push(`${message.text()} (${message.location().url})`);
  });
  await beforeLoad?.(page);
  await page.goto(url);
  return page;
}

/** Opens a document that renders nothing, from which a test can import the served modules. */
export async function openBlankPage(t) {
  return openPage(t, `${(await startServer(t)).url}js/generated.js`, { allowNetworkErrors: true });
}

/** Waits for `count` more animation frames. */
export function waitForFrames(page, count) {
  return page.evaluate(async (count) => {
    for (let frame = 0; frame < count; frame++) await new Promise(requestAnimationFrame);
  }, count);
}

/** Stops the page's frame loop, as in a hidden tab. Resolves after the last frame, to a function that restarts it. */
export async function pauseFrames(page) {
  await page.evaluate(async () => {
    const original = window.requestAnimationFrame;
    const callbacks = [];
    window.resumeFrames = () => {
      window.requestAnimationFrame = original;
      for (const callback of callbacks) requestAnimationFrame(callback);
    };
    await new Promise((resolve) => (window.requestAnimationFrame = (callback) => resolve(callbacks.push(callback))));
  });
  return () => page.evaluate(() => window.resumeFrames());
}

/** Waits until the text content of `selector` equals the string, or matches the RegExp, `expected`. */
export function waitForText(page, selector, expected) {
  const isExpected = (text) => (expected instanceof RegExp ? expected.test(text) : text === expected);
  return waitUntil(`the text of ${selector} to be ${expected}`, () => page.textContent(selector), isExpected);
}

/** Waits until the text of the notice, which is "" while it is hidden, satisfies `isExpected`. */
export function waitForNotice(page, isExpected) {
  const getNotice = async () => ((await page.isVisible("#notice")) ? page.innerText("#notice") : "");
  return waitUntil(`the notice to satisfy ${isExpected}`, getNotice, isExpected);
}

/** Counts the distinct colours in a Buffer of RGBA pixels. */
export function countColors(pixels) {
  const colors = new Set();
  for (let offset = 0; offset < pixels.length; offset += 4) colors.add(pixels.readUInt32LE(offset));
  return colors.size;
}
