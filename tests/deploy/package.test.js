// The Debian package, built from the debug binary and unpacked in a temporary directory.

import assert from "node:assert/strict";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { createTemporaryDirectory, getProgramPath } from "../browser/processes.js";
import {
  assertClientRenders,
  assertServesPages,
  findFreePort,
  joinGame,
  runCommand,
  startRedis,
  startServerCommand,
} from "./harness.js";

const PROGRAM = "usr/bin/thoughts-server";
const SETTINGS = "etc/default/thoughts-server";
const UNIT = "usr/lib/systemd/system/thoughts-server.service";

const root = mkdtempSync(join(tmpdir(), "thoughts-"));
const deb = join(root, "thoughts-server.deb");
const readPackageFile = (file) => readFileSync(join(root, file), "utf8");
const getUnitValues = (key) =>
  [...readPackageFile(UNIT).matchAll(new RegExp(`^${key}=(.*)`, "gm"))].map((match) => match[1]);
const parseSettings = (pattern) =>
  Object.fromEntries([...readPackageFile(SETTINGS).matchAll(pattern)].map((match) => match.slice(1)));

before(async () => {
  // cargo-deb reads only the release directory, so the debug binary is copied there.
  const env = { CARGO_TARGET_DIR: join(root, "target") };
  cpSync(getProgramPath("THOUGHTS_SERVER"), join(root, "target/release/thoughts-server"));
  const flags = ["--locked", "-p", "thoughts-server", "--no-build", "--fast", "--output", deb];
  await runCommand("cargo", ["deb", ...flags], { env });
  await runCommand("dpkg-deb", ["--raw-extract", deb, root]);
});
after(() => rmSync(root, { recursive: true }));

/** Recursively expands groups such as `@system-service` to system call names. */
async function expandSyscallGroups(names) {
  const calls = [];
  for (const name of names) {
    if (name.startsWith("@")) {
      const listing = await runCommand("systemd-analyze", ["syscall-filter", name]);
      calls.push(...(await expandSyscallGroups(listing.match(/(?<=^ +)[@\w-]+$/gm))));
    } else {
      calls.push(name);
    }
  }
  return calls;
}

test("the package contains the binary, its unit, its settings and the example proxy configurations", async () => {
  const listing = await runCommand("dpkg-deb", ["--contents", deb]);
  const modes = {
    [PROGRAM]: "-rwxr-xr-x",
    [SETTINGS]: "-rw-------",
    [UNIT]: "-rw-r--r--",
    "usr/share/thoughts-server/Caddyfile": "-rw-r--r--",
    "usr/share/thoughts-server/nginx.conf": "-rw-r--r--",
    "usr/share/doc/thoughts-server/deploying.md": "-rw-r--r--",
    "usr/share/doc/thoughts-server/copyright": "-rw-r--r--",
  };
  for (const [file, mode] of Object.entries(modes)) {
    assert.match(listing, new RegExp(`^${mode} (0/0|root/root) .* \\./${file}$`, "m"));
  }
  assert.equal(readPackageFile("DEBIAN/conffiles").trim(), `/${SETTINGS}`);
  assert.match(readPackageFile("DEBIAN/control"), /^Depends: (?=.*ca-certificates)(?=.*libc6)/m);
});

test("installing enables and starts the service, upgrading restarts it, and removing stops it", () => {
  assert.match(readPackageFile("DEBIAN/postinst"), /deb-systemd-helper enable '?thoughts-server.service/);
  assert.match(readPackageFile("DEBIAN/postinst"), /_dh_action=restart/);
  assert.match(readPackageFile("DEBIAN/prerm"), /deb-systemd-invoke stop '?thoughts-server.service/);
});

test("the settings list every flag, each with a value that the server accepts", async () => {
  const all = parseSettings(/^#?(THOUGHTS_\w+)=(.*)/gm);
  const help = await runCommand(join(root, PROGRAM), ["--help"]);
  assert.deepEqual(Object.keys(all).sort(), help.match(/(?<=env: )\w+/g).sort());
  // `--game` is validated after all flags are parsed and before any socket is bound.
  // The example Redis URL is unset, so that the test cannot connect to it.
  const env = { ...all, THOUGHTS_REDIS: undefined };
  const expectedError = { code: 2, stderr: /--game must/ };
  await assert.rejects(runCommand(join(root, PROGRAM), ["--game", "chess"], { env }), expectedError);
  const enabled = parseSettings(/^(\w+)=(.*)/gm);
  assert.deepEqual(enabled, { THOUGHTS_LISTEN: "127.0.0.1:8080", THOUGHTS_UDP_LISTEN: "[::]:8080" });
});

test("the unit passes systemd-analyze verify, and its exposure score is at most 1.5", async (t) => {
  assert.deepEqual(getUnitValues("ExecStart"), [`/${PROGRAM}`]);
  assert.deepEqual(getUnitValues("EnvironmentFile"), [`/${SETTINGS}`]);
  assert.deepEqual(getUnitValues("Restart"), ["on-failure"]);
  const unit = join(createTemporaryDirectory(t), "thoughts-server.service");
  writeFileSync(unit, readPackageFile(UNIT).replace(`=/${PROGRAM}`, `=${join(root, PROGRAM)}`));
  await runCommand("systemd-analyze", ["verify", "--recursive-errors=no", unit]);
  // The threshold is in tenths, on a scale from 0 to 10.
  await runCommand("systemd-analyze", ["security", "--offline=true", "--threshold=15", unit]);
});

test("the unit limits memory to 768 MiB, which fits a 1 GB machine", () => {
  assert.deepEqual(getUnitValues("MemoryMax"), ["768M"]);
});

test("the packaged server serves, proxies and shuts down within its unit's sandbox", async (t) => {
  const cwd = createTemporaryDirectory(t);
  const redis = await startRedis(t);
  const admin = `127.0.0.1:${await findFreePort()}`;
  const startTracedServer = async (trace, ...flags) => {
    const port = `${await findFreePort()}`;
    // With -D the server is the direct child process, so it receives SIGTERM.
    const command = ["strace", "-D", "-f", "-o", trace, join(root, PROGRAM), "--listen", port, ...flags];
    return startServerCommand(t, [...command, "--redis", redis, "--advertise", `http://localhost:${port}`], { cwd });
  };
  const owner = await startTracedServer("owner", "--bots", "3", "--admin-listen", admin);
  const ann = await joinGame(t, `ws://${owner.host}/ws`);
  const other = await startTracedServer("other");
  const bob = await joinGame(t, `ws://${other.host}/ws`);
  await ann.waitForMessage({ type: "player_join", playerId: bob.playerId });
  await assertServesPages(owner.host);
  assert.equal((await fetch(`http://${admin}/metrics`)).status, 200);
  await assertClientRenders(t, getProgramPath("THOUGHTS_CLIENT"), [owner.host]);
  assert.deepEqual([await other.stop(), await owner.stop()], [0, 0]);
  assert.equal(await ann.waitForClose(), 1001);

  const trace = ["owner", "other"].map((file) => readFileSync(join(cwd, file), "utf8")).join("");
  const findInTrace = (pattern) => [...new Set(trace.match(pattern))];
  const [allowed, denied] = await Promise.all(
    getUnitValues("SystemCallFilter").map((names) => expandSyscallGroups(names.replace("~", "").split(" "))),
  );
  const calls = findInTrace(/(?<=^\d+ +)\w+(?=\()/gm);
  t.diagnostic(`system calls: ${calls.sort().join(" ")}`);
  assert(calls.includes("accept4"), `expected the trace of all threads to include accept4, got ${calls}`);
  assert.deepEqual(calls.filter((call) => !allowed.includes(call) || denied.includes(call)), []);
  const families = getUnitValues("RestrictAddressFamilies")[0].split(" ");
  assert.deepEqual(findInTrace(/(?<= socket\()\w+/g).filter((family) => !families.includes(family)), []);
  assert.deepEqual(findInTrace(/.*(PROT_WRITE\|PROT_EXEC|mprotect\(.*PROT_EXEC).*/g), [], "MemoryDenyWriteExecute");
  assert.deepEqual(findInTrace(/.*open.*O_(WRONLY|RDWR|CREAT).*/g), [], "ProtectSystem");
  // The C library's allocator reads the overcommit setting, and tolerates a failure.
  assert.deepEqual(findInTrace(/"\/proc\/(?!self\/|sys\/vm\/overcommit_memory)[^"]*/g), [], "ProcSubset");
});
