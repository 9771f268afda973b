// A scratch machine: its own home, workspace and scripted model, and Belay serving them.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";

const here = import.meta.dirname;
export const binaries = process.env.BELAY_BINARIES ?? join(here, "../target/debug");
export const claude = join(here, "node_modules/.bin/claude");

export const on = (when, ...replies) => ({ when, replies });
export const say = (text, more = {}) => ({ content: [{ text }], ...more });
export const tool = (name, input) => ({ content: [{ tool: name, input }] });
export const bash = (command) => tool("Bash", { command });
export const write = (file_path, content) => tool("Write", { file_path, content });

/** Starts a program, and returns it with the first address that it prints. */
export async function launch(program, args, options) {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "inherit"], ...options });
  for await (const line of createInterface({ input: child.stdout })) {
    const url = line.match(/http:\S+/)?.[0];
    if (url) return { child, url };
  }
  throw new Error(`${program} printed no address`);
}

export async function end(child, signal = "SIGTERM") {
  if (child?.exitCode === null && child.signalCode === null) {
    child.kill(signal);
    await once(child, "exit");
  }
}

export class World {
  static async create() {
    const world = new World();
    world.home = realpathSync(mkdtempSync(join(tmpdir(), "home-")));
    world.workspace = join(world.home, "project");
    world.model = await launch(join(binaries, "scripted-model"), [], { env: {} });
    world.env = {
      HOME: world.home,
      PATH: process.env.PATH,
      SHELL: "/bin/sh",
      LANG: "C.UTF-8",
      BELAY_CLAUDE: claude,
      ANTHROPIC_BASE_URL: world.model.url,
      ANTHROPIC_API_KEY: "sk-dummy-key-for-tests-0123456789",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_AUTOUPDATER: "1",
    };
    world.put("../.gitconfig", "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n");
    world.put("README.md", "# Project\n");
    world.sh("git init -q && git add . && git commit -qm first");
    return world;
  }

  /** Starts Belay. A second start uses the same port. */
  async serve(folders = [this.workspace]) {
    const args = ["serve", "--port", this.origin ? new URL(this.origin).port : "0", ...folders];
    this.server = await launch(join(binaries, "belay"), args, { env: this.env, stdio: ["ignore", "pipe", "ignore"] });
    const url = new URL(this.server.url);
    [this.origin, this.token] = [url.origin, url.searchParams.get("token")];
  }

  /** A page's address, which also signs in. */
  url(path = "/") {
    const url = new URL(path, this.origin);
    url.searchParams.set("token", this.token);
    return url.href;
  }

  async api(path, body) {
    const request = { method: body ? "POST" : "GET", headers: { authorization: `Bearer ${this.token}` } };
    const response = await fetch(`${this.origin}/api${path}`, { ...request, body: body && JSON.stringify(body) });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response.json();
  }

  /** Starts a run, and returns its page's path. */
  async run(prompt, options = {}) {
    return `/run/${(await this.api("/run", { prompt, cwd: this.workspace, mode: "auto", ...options })).id}`;
  }

  async play(...conversations) {
    const request = { method: "POST", headers: { "content-type": "application/json" } };
    const response = await fetch(`${this.model.url}/script`, { ...request, body: JSON.stringify({ conversations }) });
    if (!response.ok) throw new Error(await response.text());
  }

  async requests() {
    return (await fetch(`${this.model.url}/requests`)).json();
  }

  /** The conversation in the model's latest request. */
  async heard() {
    return JSON.stringify((await this.requests()).at(-1)?.body.messages ?? []);
  }

  /** The path starts in the workspace. */
  put(path, content) {
    mkdirSync(dirname(resolve(this.workspace, path)), { recursive: true });
    writeFileSync(resolve(this.workspace, path), content);
  }

  file(path) {
    return existsSync(resolve(this.workspace, path)) ? readFileSync(resolve(this.workspace, path), "utf8") : null;
  }

  sh(line) {
    return execFileSync("sh", ["-c", line], { cwd: this.workspace, env: this.env, encoding: "utf8" });
  }

  /** Runs `belay`, and resolves to its exit code. */
  async start(...args) {
    const child = spawn(join(binaries, "belay"), args, { cwd: this.workspace, env: this.env, stdio: "ignore" });
    return (await once(child, "exit"))[0];
  }

  async close() {
    await Promise.all([end(this.server?.child), end(this.model.child)]);
    // An agent that was starting may write a last file. This `rm` lists a folder again, which `rmSync` does not.
    await rm(this.home, { recursive: true, force: true, maxRetries: 5 });
  }
}
