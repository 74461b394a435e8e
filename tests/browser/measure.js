// Measures the Thoughts page in Chromium's software renderer. Run it on an idle machine.
//
//   THOUGHTS_SERVER=target/release/thoughts-server node tests/browser/measure.js [SECONDS]

import { setTimeout as sleep } from "node:timers/promises";
import { launchBrowser } from "./browser.js";
import { Server } from "./processes.js";
import { getDownloadedBytes, moveToOrigin, waitForState } from "./thoughts-page.js";

const SECONDS = Number(process.argv[2] ?? 20);
const WARM_UP_MS = 3000;

const few = await measurePage(10);
const many = await measurePage(250);
// At this scale the frame rate matches a real GPU's, so each frame handles a typical number of messages.
const fast = await measurePage(250, 0.05);
console.log(`At 800x450 with ?scale=1, for ${SECONDS} s each, from the centre of the floor:
Frame rate with 10 players     ${few.rate.toFixed(1)} a second
Frame rate with 250 players    ${many.rate.toFixed(1)} a second, ${(many.rate / few.rate).toFixed(2)} of that with 10
Downloads, uncompressed        ${few.bytes} bytes
Script time with 250 players   ${formatCost(many.script, many.rate)}
  of which on a core           ${formatCost(many.cpu, many.rate)}
  at ${fast.rate.toFixed(0)} frames a second        ${formatCost(fast.cpu, fast.rate)}, on a core, with ?scale=0.05
Script time with 10 players    ${formatCost(few.script, few.rate)}`);

function formatCost(utilization, rate) {
  return `${((1000 * utilization) / rate).toFixed(2)} ms a frame, ${(1000 * utilization).toFixed(1)} ms a second`;
}

async function measurePage(playerCount, scale = 1) {
  const server = await new Server("--bots", String(playerCount - 1)).start();
  let browser;
  try {
    browser = await launchBrowser();
    const page = await browser.newPage({ viewport: { width: 800, height: 450 } });
    await page.goto(`${server.url}?scale=${scale}`);
    await waitForState(page, ({ population }) => population === playerCount);
    await moveToOrigin(page);
    await countDraws(page);
    // The software renderer competes for the cores, so a script's wall time can exceed its CPU time.
    const getWallSeconds = await createScriptTimer(page, "timeTicks");
    const getCpuSeconds = await createScriptTimer(page, "threadTicks");
    const takeSample = async () => ({
      draws: await page.evaluate(() => window.draws),
      seconds: performance.now() / 1000,
      script: await getWallSeconds(),
      cpu: await getCpuSeconds(),
    });
    await sleep(WARM_UP_MS);

    const before = await takeSample();
    await sleep(1000 * SECONDS);
    const after = await takeSample();
    const getRate = (name) => (after[name] - before[name]) / (after.seconds - before.seconds);
    const bytes = await getDownloadedBytes(page);
    return { rate: getRate("draws"), script: getRate("script"), cpu: getRate("cpu"), bytes };
  } finally {
    await browser?.close();
    await server.stop();
  }
}

/** An animation frame can skip drawing, so this counts WebGL draw calls. */
function countDraws(page) {
  return page.evaluate(() => {
    const { drawArrays } = WebGL2RenderingContext.prototype;
    window.draws = 0;
    WebGL2RenderingContext.prototype.drawArrays = function (...range) {
      window.draws++;
      drawArrays.apply(this, range);
    };
  });
}

/** Returns a function that reads the total script time in seconds, including message handlers. */
async function createScriptTimer(page, timeDomain) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain });
  return async () => {
    const { metrics } = await devtools.send("Performance.getMetrics");
    return metrics.find(({ name }) => name === "ScriptDuration").value;
  };
}
