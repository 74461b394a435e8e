// Measures the lag of a slow reader, direct and behind each example proxy on PATH, and prints a Markdown table.
// usage: node tests/deploy/measure-slow-reader.js [--seconds 60] SERVER_BINARY

import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { findFreePort, runCommand, startServerCommand } from "./harness.js";
import { startCaddy, startNginx } from "./proxies.js";
import { BUSY_ROOM_FLAGS, READ_BYTES_PER_SECOND, startSlowReader } from "./slow-reader.js";

/** Messages that arrive in this initial period are excluded from the lag. */
const WARM_UP_SECONDS = 5;
const MAX_SECONDS = 600;
const TARGET_LAG_MS = 2000;

const ROUTES = [
  { name: "Direct", startRoute: (_, host) => ({ socketUrl: `ws://${host}/ws` }) },
  { name: "Caddy", program: "caddy", startRoute: startCaddy },
  { name: "nginx", program: "nginx", startRoute: startNginx },
];

const isOnPath = (program) => runCommand("sh", ["-c", `command -v ${program}`]).then(Boolean, () => false);

/** Returns the table cells of one route. Every process that it starts has exited when it returns. */
async function measureRoute(serverPath, startRoute, seconds) {
  // The harness registers its cleanups with `after`, as on a test's context.
  const cleanups = [];
  const context = { after: (cleanup) => cleanups.push(cleanup) };
  try {
    const { host } = await startServerCommand(context, [serverPath, "--listen", "127.0.0.1:0", ...BUSY_ROOM_FLAGS]);
    const reader = await startSlowReader(context, await startRoute(context, host, await findFreePort()));
    await sleep(seconds * 1000);
    return formatCells(reader, seconds);
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}

function formatCells({ lagSamples, readBytes, closeCode }, seconds) {
  const lags = lagSamples.filter(({ elapsedMs }) => elapsedMs >= WARM_UP_SECONDS * 1000).map(({ lagMs }) => lagMs);
  lags.sort((a, b) => a - b);
  const [medianMs, maxMs] = [lags[lags.length >> 1], lags.at(-1)];
  const formatLag = (lagMs) => (lagMs === undefined ? "no messages" : `${(lagMs / 1000).toFixed(2)} s`);
  let verdict = maxMs < TARGET_LAG_MS ? "passes" : "fails";
  if (closeCode !== undefined) verdict = `fails: closed with ${closeCode}`;
  return [formatLag(medianMs), formatLag(maxMs), `${(readBytes / seconds / 1000).toFixed(1)} kB/s`, verdict];
}

const { values, positionals } = parseArgs({
  options: { seconds: { type: "string", default: "60" } },
  allowPositionals: true,
});
const seconds = Number(values.seconds);
if (positionals.length !== 1 || !(seconds > WARM_UP_SECONDS && seconds <= MAX_SECONDS)) {
  console.error(`usage: measure-slow-reader.js [--seconds ${WARM_UP_SECONDS + 1}..${MAX_SECONDS}] SERVER_BINARY`);
  process.exit(2);
}

const printRow = (cells) => console.log(`| ${cells.join(" | ")} |`);
const title = `${READ_BYTES_PER_SECOND / 1000} kB/s reader`;
printRow([title, "Median lag", "Maximum lag", "Read rate", `Target: under ${TARGET_LAG_MS / 1000} s`]);
printRow(Array(5).fill("---"));
for (const { name, program, startRoute } of ROUTES) {
  if (program && !(await isOnPath(program))) {
    printRow([name, "", "", "", `skipped: ${program} is not on PATH`]);
  } else {
    printRow([name, ...(await measureRoute(positionals[0], startRoute, seconds))]);
  }
}
