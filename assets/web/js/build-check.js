// Reloads the page after a deployment that changed its files.

import { BUILD_ID } from "./generated.js";

/** A tab reloads at most once per build, so a stale cache or a mixed cluster cannot cause a loop. */
export async function reloadIfOutdated() {
  try {
    const response = await fetch(new URL("../build-id.txt", import.meta.url), { cache: "no-store" });
    const buildId = await response.text();
    const key = `reloaded ${buildId}`;
    if (buildId === BUILD_ID || !/^[\da-f]{16}$/.test(buildId) || sessionStorage.getItem(key)) return;
    sessionStorage.setItem(key, "true");
    location.reload();
  } catch {
    // The server is unreachable, or storage is blocked.
  }
}
