// Runs Caddy and nginx on the configurations in deploy/, changing only host names, ports and paths.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect } from "node:tls";
import { createTemporaryDirectory } from "../browser/processes.js";
import { waitUntil } from "../browser/wait.js";
import { ROOT, findFreePort, runCommand, startProcess } from "./harness.js";

/** Reads deploy/`name`, and applies each `[from, to]` of `replacements`. */
function readDeployConfig(name, replacements) {
  let text = readFileSync(join(ROOT, "deploy", name), "utf8");
  for (const [from, to] of replacements) {
    assert(text.includes(from), `deploy/${name} does not contain ${from}`);
    text = text.replaceAll(from, to);
  }
  return text;
}

/** Waits until the proxy serves a certificate that is signed by the CA in `caFile`. */
async function waitForTls(port, caFile) {
  const ca = await waitUntil(`a verified TLS handshake on port ${port}`, async () => {
    const ca = readFileSync(caFile);
    const socket = connect({ host: "localhost", port, ca, servername: "localhost" });
    await once(socket, "secureConnect");
    socket.destroy();
    return ca;
  });
  const host = `localhost:${port}`;
  return { url: `https://${host}`, socketUrl: `wss://${host}/ws`, ca, trustEnv: { SSL_CERT_FILE: caFile } };
}

/** `trustedProxy` is an address with which to enable the configuration's commented-out second hop. */
export async function startCaddy(t, upstream, port, { trustedProxy } = {}) {
  const directory = createTemporaryDirectory(t);
  const options = `{
    admin off
    local_certs
    skip_install_trust
    auto_https disable_redirects
    default_bind 127.0.0.1
    storage file_system ${directory}
  }\n`;
  const site = readDeployConfig("Caddyfile", [
    ["play.example.org", `localhost:${port}`],
    ["127.0.0.1:8080", upstream],
    ...(trustedProxy ? [["# trusted_proxies 10.0.0.2", `trusted_proxies ${trustedProxy}`]] : []),
  ]);
  writeFileSync(join(directory, "Caddyfile"), options + site);
  const env = { HOME: directory, XDG_CONFIG_HOME: directory, XDG_DATA_HOME: directory };
  const readyPattern = /serving initial configuration/;
  await startProcess(t, "caddy", ["run", "--config", "Caddyfile"], { readyPattern, env, cwd: directory });
  return waitForTls(port, join(directory, "pki/authorities/local/root.crt"));
}

/** Like `startCaddy`, and also returns the plain HTTP listener's `httpUrl` and certbot's `webRoot`. */
export async function startNginx(t, upstream, port, { trustedProxy } = {}) {
  const [directory, webRoot] = [createTemporaryDirectory(t), createTemporaryDirectory(t)];
  const httpHost = `127.0.0.1:${await findFreePort()}`;
  const createCertificate = (flags) => {
    const args = `req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 ${flags}`.split(" ");
    return runCommand("openssl", args, { cwd: directory });
  };
  await createCertificate("-subj /CN=Authority -keyout root.key -out root.pem");
  await createCertificate(
    "-subj /CN=localhost -keyout privkey.pem -out fullchain.pem -CA root.pem -CAkey root.key " +
      "-addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE",
  );

  const site = readDeployConfig("nginx.conf", [
    ["/etc/letsencrypt/live/play.example.org", directory],
    ["play.example.org", "localhost"],
    ["127.0.0.1:8080", upstream],
    ["listen 443", `listen 127.0.0.1:${port}`],
    ["listen 80;", `listen ${httpHost};`],
    ["listen [::]", "# listen [::]"],
    ["/var/www/html", webRoot],
    ...(trustedProxy ? [["# 10.0.0.2", trustedProxy]] : []),
  ]);
  const tempPaths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  const mainConfig = `daemon off; master_process off; pid pid; error_log stderr notice; events {}
    http { access_log off; ${tempPaths.join(" ")}\n${site} }`;
  writeFileSync(join(directory, "nginx.conf"), mainConfig);
  const readyPattern = /using the .* event method/;
  await startProcess(t, "nginx", ["-e", "stderr", "-p", directory, "-c", "nginx.conf"], { readyPattern });
  return { ...(await waitForTls(port, join(directory, "root.pem"))), httpUrl: `http://${httpHost}`, webRoot };
}
