import assert from "node:assert/strict";
import { test } from "node:test";
import { startServer } from "./processes.js";
import { getDownloadedBytes, joinGame } from "./thoughts-page.js";

for (const path of ["", "thoughts.html"]) {
  test(`/${path} downloads under 100,000 bytes, all from its own server`, async (t) => {
    const server = await startServer(t);
    const urls = [];
    const beforeLoad = (page) => page.on("request", (request) => urls.push(request.url()));
    const page = await joinGame(t, server.url + path, { beforeLoad });
    await page.click("#sound");
    await page.waitForLoadState("networkidle");

    assert.deepEqual(urls.filter((url) => !url.startsWith(server.url)), []);
    const bytes = await getDownloadedBytes(page);
    t.diagnostic(`${bytes} bytes in ${urls.length} requests`);
    assert(bytes > 10_000 && bytes < 100_000, `expected 10,000 to 100,000 bytes, got ${bytes}`);
  });
}
