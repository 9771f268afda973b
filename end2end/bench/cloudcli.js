// How the benchmark drives CloudCLI.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { realpathSync } from "node:fs";
import { createServer } from "node:net";
import { basename, join } from "node:path";
import { claude, end } from "../world.js";
import { until } from "./wait.js";

const installed = process.env.CLOUDCLI;

export class CloudCli {
  static sights = {
    prompt: ["form textarea:enabled"],
    ready: ["form textarea:enabled"],
    reply: ".chat-message.assistant",
    hit: "mark",
  };

  constructor(world) {
    this.world = world;
  }

  /** Resolves once the start page has been served. */
  async start() {
    this.port ??= await freePort();
    const { home } = this.world;
    const own = { HOST: "127.0.0.1", SERVER_PORT: this.port, CLAUDE_CLI_PATH: realpathSync(claude), WORKSPACES_ROOT: home };
    const server = join(installed, "node_modules/@cloudcli-ai/cloudcli/dist-server/server/index.js");
    this.child = spawn(join(installed, "node/bin/node"), [server], { cwd: home, env: { ...this.world.env, ...own }, stdio: "ignore" });
    [this.pid, this.origin] = [this.child.pid, `http://127.0.0.1:${this.port}`];
    await until(async () => (await fetch(this.origin)).ok);
  }

  stop() {
    return end(this.child);
  }

  async api(path, body) {
    const headers = { authorization: `Bearer ${this.token}`, "content-type": "application/json" };
    const response = await fetch(`${this.origin}/api${path}`, { method: body ? "POST" : "GET", headers, body: body && JSON.stringify(body) });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response.json();
  }

  /** Makes the local account and the project, and keeps what a signed-in browser holds. */
  async signIn() {
    this.token = (await this.api("/auth/register", { username: "bench", password: "scratch-account" })).token;
    await this.api("/user/complete-onboarding", {});
    await this.api("/projects/create-project", { path: this.world.workspace });
    this.storage = { cookies: [], origins: [{ origin: this.origin, localStorage: [{ name: "auth-token", value: this.token }] }] };
  }

  async countSessions() {
    return (await this.api("/projects")).reduce((sum, project) => sum + project.sessionMeta.total, 0);
  }

  async showSessions(page, folder) {
    await page.goto(this.origin);
    await page.getByText(basename(folder), { exact: true }).filter({ visible: true }).first().click();
    return page.locator("a[href*='/session/']:visible");
  }

  async showSearch(page) {
    await page.getByRole("button", { name: "Conversations" }).filter({ visible: true }).click();
    return page.getByPlaceholder("Search in conversations").filter({ visible: true });
  }
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}
