// A stand-in for the SenClaw daemon: it installs, launches, proxies, frames and reaps one Space App.
import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { buffer, json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

import { scan } from "./daemon-scan.js";

const TOKEN_HEADER = "x-senclaw-app-token";

async function listen(handler) {
  const server = http.createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  return server;
}

export class Daemon {
  token = `sca_${randomBytes(32).toString("hex")}`;
  /** The payload of each accepted `usage.report`. */
  usage = [];
  /** The path of each request that entered the proxy. Nothing else counts as activity. */
  activity = [];
  /** Whether callers get through the proxy. */
  admits = true;
  app = null;

  /** `env` is what the app inherits. */
  static async start(env) {
    const daemon = new Daemon();
    daemon.env = env;
    daemon.server = await listen((request, response) => daemon.#serve(request, response).catch(() => response.destroy()));
    daemon.port = daemon.server.address().port;
    daemon.url = `http://127.0.0.1:${daemon.port}`;
    return daemon;
  }

  async installZip(zip, folder) {
    if (fs.statSync(zip).size > 50 << 20) throw new Error("the zip is over 50 MiB");
    execFileSync("unzip", ["-q", zip, "-d", folder]);
    const findings = scan(folder);
    if (findings.length) throw new Error(`blocked: ${findings.join(", ")}`);
    await this.registerLocal(folder);
  }

  async registerLocal(folder) {
    const read = (...parts) => fs.readFileSync(path.join(folder, ...parts), "utf8");
    this.folder = folder;
    this.manifest = JSON.parse(read("senclaw-manifest.json"));
    const { id, runtime, skills, personas } = this.manifest;
    if (!/^[\w-]{1,80}$/.test(id) || runtime.kind !== "server") throw new Error("the manifest is invalid");
    const description = (text) => text.split("---")[1].match(/^description: (.+)$/m)[1];
    this.skills = skills.map((skill) => description(read(skill.path, "SKILL.md")));
    this.personas = personas.map((persona) => description(read(persona.path)));
    // A free port stands in for the manifest's, so that tests can run side by side.
    const spare = await listen();
    this.appPort = spare.address().port;
    await once(spare.close(), "close");
    this.appUrl = `http://127.0.0.1:${this.appPort}`;
    this.proxyPath = `/api/space/apps/${id}/proxy`;
    this.logFile = path.join(folder, ".senclaw/runtime.log");
    await this.#launch();
  }

  #launch() {
    return (this.launching ??= (async () => {
      fs.mkdirSync(path.dirname(this.logFile), { recursive: true });
      const log = fs.openSync(this.logFile, "a");
      const env = {
        ...this.env,
        PORT: this.appPort,
        SENCLAW_BASE_URL: this.url,
        SENCLAW_SPACE_APP_ID: this.manifest.id,
        SENCLAW_SPACE_LOG_FILE: this.logFile,
        SENCLAW_TOKEN_ACCESS_APP: this.token,
        SENCLAW_API_VERSION: "2",
      };
      const { start, healthPath } = this.manifest.runtime;
      this.app = spawn("sh", ["-c", start], { cwd: this.folder, env, detached: true, stdio: ["ignore", log, log] });
      this.exit = once(this.app, "exit");
      fs.closeSync(log);
      while (!(await fetch(this.appUrl + healthPath).catch(() => null))?.ok) {
        if (this.app.exitCode !== null) throw new Error(fs.readFileSync(this.logFile, "utf8"));
        await sleep(50);
      }
    })());
  }

  /** Sends SIGTERM to the app's group, and returns its exit code. The real daemon's SIGKILL would make this a timed test. */
  async stop() {
    if (this.app?.exitCode === null) process.kill(-this.app.pid, "SIGTERM");
    const [code] = (await this.exit) ?? [];
    this.app = this.launching = null;
    return code;
  }

  /** One idle period, which ends early on activity. If there is none, the app is stopped. */
  async sweep(periodMs) {
    const [seen, started] = [this.activity.length, Date.now()];
    while (Date.now() - started < periodMs) {
      if (this.activity.length > seen) return "kept";
      await sleep(25);
    }
    await this.stop();
    return "reaped";
  }

  goDown() {
    this.server.close().closeAllConnections();
  }

  /** The daemon's MCP client: plain JSON through the proxy, and every message has an id. */
  async rpc(method, params) {
    const response = await fetch(this.url + this.proxyPath + this.manifest.mcp.path, {
      method: "POST",
      headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
      body: JSON.stringify({ jsonrpc: "2.0", id: (this.lastId = (this.lastId ?? 0) + 1), method, params }),
    });
    const reply = await response.json();
    if (reply.id !== this.lastId || !reply.result) throw new Error(JSON.stringify(reply));
    return reply.result;
  }

  async #serve(request, response) {
    if (request.url.startsWith(this.proxyPath)) return this.#proxy(request, response);
    if (request.url === `/api/space/apps/${this.manifest.id}/bridge`) return this.#bridge(request, response);
    response.writeHead(200, { "content-type": "text/html" }).end(this.hostPage(new URL(request.url, this.url)));
  }

  async #proxy(request, response) {
    if (!this.admits) return response.writeHead(401, { "content-type": "text/plain" }).end("The daemon says no.");
    const target = request.url.slice(this.proxyPath.length).replace(/^\/?/, "/");
    this.activity.push(target);
    const body = await buffer(request);
    await this.#launch();
    const headers = { ...request.headers, [TOKEN_HEADER]: this.token, "x-senclaw-api-version": "2" };
    delete headers.host;
    const forward = http.request(this.appUrl + target, { method: request.method, headers, agent: false }).end(body);
    const [reply] = await once(forward, "response");
    response.on("close", () => reply.destroy());
    reply.on("error", () => response.destroy()).pipe(response.writeHead(reply.statusCode, reply.headers));
  }

  async #bridge(request, response) {
    const { action, payload } = await json(request);
    if (request.headers[TOKEN_HEADER] !== this.token) return response.writeHead(401).end();
    const isValid = action === "usage.report" && payload.model && (payload.inputTokens || payload.outputTokens);
    if (isValid) this.usage.push(payload);
    response.writeHead(isValid ? 200 : 400).end("{}");
  }

  /** At `/proxied` the frame's address is the proxy's, as it is before the daemon has stored the app's own. */
  hostPage({ pathname, search }) {
    const source = (pathname === "/proxied" ? this.proxyPath : this.appUrl) + this.manifest.integration.url + search;
    return `<!doctype html><title>SenClaw</title>
      <iframe src="${source}" width="1200" height="680"
        sandbox="allow-forms allow-modals allow-popups allow-same-origin allow-scripts"></iframe>
      <script>
        const post = (message) => frames[0].postMessage(message, "*");
        const init = () => post({ type: "senclaw:init", appId: "${this.manifest.id}", theme: "dark" });
        document.querySelector("iframe").onload = init;
        onmessage = (event) => event.data.type === "senclaw:ready" && (init(), (document.title = "ready"));
      </script>
      <button onclick="post({ type: 'senclaw:theme', theme: 'light' })">Light</button>`;
  }
}
