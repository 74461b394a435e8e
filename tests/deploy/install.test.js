// `cargo install --git` from a temporary repository of the working tree, which is deleted before the binary runs.

import assert from "node:assert/strict";
import { cpSync, existsSync, readdirSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { createTemporaryDirectory } from "../browser/processes.js";
import {
  ROOT,
  assertClientRenders,
  assertServesPages,
  findFreePort,
  runCommand,
  startServerCommand,
} from "./harness.js";

async function commitWorkingTree(repository) {
  const files = await runCommand("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  for (const file of files.split("\0").filter((file) => file && existsSync(join(ROOT, file)))) {
    cpSync(join(ROOT, file), join(repository, file));
  }
  const env = { GIT_CONFIG_GLOBAL: "/dev/null" };
  const runGit = (...args) => runCommand("git", args, { cwd: repository, env });
  await runGit("init");
  await runGit("add", ".");
  await runGit("-c", "user.name=Test", "-c", "user.email=test@example.org", "commit", "-m", "The working files");
}

/** Deletes `repository` and Cargo's clones of it, which are named after it. Returns the number of clones. */
function removeClones(repository) {
  const cacheDirectory = join(process.env.CARGO_HOME ?? join(homedir(), ".cargo"), "git");
  const clones = [join(cacheDirectory, "db"), join(cacheDirectory, "checkouts")]
    .filter(existsSync)
    .flatMap((directory) => readdirSync(directory).map((name) => join(directory, name)))
    .filter((clone) => basename(clone).startsWith(`${basename(repository)}-`));
  for (const directory of [repository, ...clones]) rmSync(directory, { recursive: true });
  return clones.length;
}

/** Cargo treats a git source as immutable, so it would reuse stale builds of the workspace's crates. */
function removeWorkspaceFingerprints(buildDirectory) {
  const fingerprints = join(buildDirectory, "debug/.fingerprint");
  for (const name of existsSync(fingerprints) ? readdirSync(fingerprints) : []) {
    if (name.startsWith("thoughts-")) rmSync(join(fingerprints, name), { recursive: true });
  }
}

async function installFromGit(t, name) {
  const [repository, root] = [createTemporaryDirectory(t), createTemporaryDirectory(t)];
  await commitWorkingTree(repository);
  const workspace = JSON.parse(await runCommand("cargo", ["metadata", "--format-version", "1", "--no-deps"]));
  const env = {
    // Reusing the workspace's compiled dependencies requires the same flags. The target directory is separate,
    // because `cargo install` moves the binary out of it.
    RUSTFLAGS: process.env.RUSTFLAGS ?? "--cfg poly1305_force_soft",
    CARGO_BUILD_BUILD_DIR: workspace.build_directory,
    CARGO_TARGET_DIR: join(root, "target"),
  };
  const flags = ["--locked", "--debug", "--root", root, "--git", pathToFileURL(repository).href];
  flags.push("--message-format", "json-render-diagnostics");
  removeWorkspaceFingerprints(workspace.build_directory);
  let messages, removedCount;
  try {
    messages = await runCommand("cargo", ["install", ...flags, name], { cwd: root, env });
  } finally {
    removedCount = removeClones(repository);
  }
  const built = messages.trim().split("\n").map((line) => JSON.parse(line));
  const crates = built.filter((message) => message.manifest_path?.includes(basename(repository)));
  assert.notEqual(crates.length, 0, "expected Cargo to build at least one crate from the clone");
  const reused = crates.filter((crate) => crate.fresh).map((crate) => crate.manifest_path);
  assert.deepEqual(reused, [], `expected every workspace crate to be recompiled, but Cargo reused ${reused}`);
  assert.equal(removedCount, 2, `expected to remove Cargo's clone and checkout, but removed ${removedCount}`);
  assert.deepEqual(readdirSync(join(root, "bin")), [name]);
  return join(root, "bin", name);
}

test("the server installs from git, and serves its pages after the sources are deleted", async (t) => {
  const admin = `127.0.0.1:${await findFreePort()}`;
  const command = [await installFromGit(t, "thoughts-server"), "--listen", "127.0.0.1:0", "--admin-listen", admin];
  const server = await startServerCommand(t, command, { cwd: createTemporaryDirectory(t) });
  await assertServesPages(server.host);
  assert.equal((await fetch(`http://${admin}/`)).status, 200);
});

test("the client installs from git, and renders its games after the sources are deleted", async (t) => {
  const client = await installFromGit(t, "thoughts-client");
  for (const game of ["thoughts", "arena"]) await assertClientRenders(t, client, ["--game", game]);
});
