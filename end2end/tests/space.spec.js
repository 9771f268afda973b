// The packed Space App, under a stand-in for the SenClaw daemon.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test as base } from "@playwright/test";
import { Daemon } from "../daemon.js";
import { World, binaries } from "../world.js";
import { bash, expect, on, say, write } from "./fixtures.js";

// Sweeps that should find Belay busy end at its next ping. Those that should find it idle last a few pings.
const [BUSY, IDLE] = [60_000, 2500];
const PING = "/api/space/ping";

const test = base.extend({
  packed: [
    async ({}, use) => {
      const folder = mkdtempSync(join(tmpdir(), "packed-"));
      execFileSync(join(import.meta.dirname, "../../dev"), ["pack", join(binaries, "belay"), folder]);
      await use(folder);
      rmSync(folder, { recursive: true });
    },
    { scope: "worker" },
  ],
  world: async ({}, use) => {
    const world = await World.create();
    world.put("../.senclaw/space-apps/claude-code/config.toml", `[space]\nkeepalive_secs = 1\n[mcp]\nworkspaces = ["~/project"]`);
    await use(world);
    await world.close();
  },
  variables: [{}, { option: true }],
  daemon: async ({ packed, world, variables }, use) => {
    const daemon = await Daemon.start({ ...world.env, ...variables });
    await daemon.installZip(join(packed, "claude-code-app.zip"), join(world.home, "app"));
    // Belay's own port and token, so that the tests' requests do not count as activity.
    [world.origin, world.token] = [daemon.appUrl, world.file("../.senclaw/space-apps/claude-code/token")];
    await use(daemon);
    await daemon.stop();
    daemon.goDown();
  },
});

const status = (world) => async () => (await world.api("/run/last")).status;
const pings = (daemon) => daemon.activity.filter((path) => path === PING).length;
const app = (page) => page.frameLocator("iframe").locator(".app.live");
const setHidden = (page, hidden) =>
  page.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, hidden);

test("the folder registers in place, and the tarball is complete", async ({ packed, world }) => {
  const [daemon, folder] = [await Daemon.start(world.env), join(world.home, "local")];
  cpSync(join(packed, "claude-code-app"), folder, { recursive: true });
  await daemon.registerLocal(folder);
  expect((await daemon.rpc("tools/list")).tools).toHaveLength(7);
  expect([...daemon.skills, ...daemon.personas]).toEqual([expect.stringContaining("Belay"), expect.stringContaining("Belay")]);
  expect(await daemon.stop()).toBe(0);
  daemon.goDown();

  world.sh(`tar -xzf ${packed}/belay-*.tar.gz --strip-components 1`);
  expect(world.sh("./belay --version")).toMatch(/^belay \d/);
  for (const file of ["belay.bash", "_belay", "belay.fish"]) expect(world.file(`completions/${file}`)).toContain("rewind");
  for (const file of ["LICENSE-MIT", "THIRD-PARTY.txt"]) expect(world.file(file)).toContain("Permission is hereby granted");
});

test("the daemon's client runs a task, and each turn's usage is reported once", async ({ daemon, world }) => {
  const usage = { input_tokens: 12, output_tokens: 340, cache_read_input_tokens: 9000, cache_creation_input_tokens: 70 };
  await world.play(on("greet", write("a.txt", "a"), say("Greeted.")), on("again", say("Again.", { usage })));
  const hello = await daemon.rpc("initialize", { protocolVersion: "2024-11-05", capabilities: {}, clientInfo: { name: "senclaw", version: "1" } });
  expect(hello).toMatchObject({ protocolVersion: "2024-11-05", serverInfo: { name: daemon.manifest.mcp.name } });
  await daemon.rpc("notifications/initialized");
  const { tools } = await daemon.rpc("tools/list");
  expect(tools.filter((tool) => tool.description && tool.inputSchema.type === "object")).toHaveLength(7);

  await daemon.rpc("tools/call", { name: "coder_run", arguments: { prompt: "greet", cwd: world.workspace, mode: "edit" } });
  await expect.poll(status(world)).toBe("done");
  await daemon.rpc("tools/call", { name: "coder_message", arguments: { run_id: "last", text: "again" } });
  await expect.poll(status(world)).toBe("done");
  // Behind Belay's own proxy, a turn is booked request by request.
  await world.run("greet", { max_budget_usd: 50 });
  await expect.poll(status(world)).toBe("done");
  await daemon.stop();
  const twoRequests = { model: expect.stringMatching(/^claude/), inputTokens: 2000, outputTokens: 200 };
  const cached = { inputTokens: 12, outputTokens: 340, cacheReadTokens: 9000, cacheCreationTokens: 70 };
  expect(daemon.usage).toMatchObject([twoRequests, cached, twoRequests]);
  expect(readFileSync(daemon.logFile, "utf8")).not.toContain(world.token);
});

test("a card keeps Belay running, and it is reaped once that is over", async ({ daemon, world }) => {
  await world.play(on("ask", bash("touch a"), say("Touched.")));
  await world.run("ask", { mode: "edit" });
  await expect.poll(status(world)).toBe("waiting");
  expect([await daemon.sweep(BUSY), await daemon.sweep(BUSY)]).toEqual(["kept", "kept"]);
  const [card] = await world.api("/run/last/cards");
  await world.api(`/run/last/cards/${card.id}`, { decision: "allow" });
  await expect.poll(status(world)).toBe("done");
  await expect.poll(() => daemon.sweep(IDLE)).toBe("reaped");
});

test("SIGTERM during a run is a clean stop, which reports what was spent", async ({ daemon, world }) => {
  await world.play(on("slow", write("a.txt", "a"), bash("touch started && sleep 600")));
  await world.run("slow");
  await expect.poll(() => world.file("started")).toBe("");
  expect(await daemon.sweep(BUSY)).toBe("kept");
  expect(await daemon.stop()).toBe(0);
  expect(daemon.usage).toMatchObject([{ inputTokens: 2000, outputTokens: 200 }]);
  const { structuredContent } = await daemon.rpc("tools/call", { name: "coder_status", arguments: { run_id: "last" } });
  expect(structuredContent.status).toBe("interrupted");
});

test("a daemon that is down does not harm a run", async ({ daemon, world }) => {
  daemon.goDown();
  await world.play(on("ask", bash("touch a"), say("Touched.")));
  await world.run("ask", { mode: "edit" });
  const log = () => readFileSync(daemon.logFile, "utf8");
  await expect.poll(log).toContain("keepalive failed");
  await expect.poll(status(world)).toBe("waiting");
  await world.api(`/run/last/cards/${(await world.api("/run/last/cards"))[0].id}`, { decision: "allow" });
  await expect.poll(status(world)).toBe("done");
  await expect.poll(log).toContain("were not reported");
});

test.describe("with SENCLAW_KEEPALIVE=0", () => {
  test.use({ variables: { SENCLAW_KEEPALIVE: "0" } });

  test("nothing keeps Belay running", async ({ daemon, world }) => {
    await world.play(on("ask", bash("touch a")));
    await world.run("ask", { mode: "edit" });
    await expect.poll(status(world)).toBe("waiting");
    expect([await daemon.sweep(IDLE), pings(daemon)]).toEqual(["reaped", 0]);
  });
});

for (const name of ["127.0.0.1", "localhost"]) {
  for (const path of ["/", "/proxied"]) {
    test(`the frame opens signed in and follows the theme, at ${name}${path}`, async ({ daemon, page }) => {
      await page.goto(`http://${name}:${daemon.port}${path}?from=host`);
      await expect(app(page)).toBeAttached();
      await expect(page).toHaveTitle("ready");
      const frame = page.frames()[1];
      expect(frame.url()).toBe(`http://${name}:${daemon.appPort}/?from=host`);
      await expect(frame.locator("html")).toHaveAttribute("data-theme", "dark");
      await page.getByRole("button", { name: "Light" }).click();
      await expect(frame.locator("html")).toHaveAttribute("data-theme", "light");
    });
  }
}

test("only those whom the daemon admits get in, and a code works once", async ({ daemon, page }) => {
  const get = (url, headers) => fetch(url, { redirect: "manual", headers: { accept: "text/html", ...headers } });
  const proxy = daemon.url + daemon.proxyPath;
  const entry = `${daemon.appUrl}/?${(await (await get(`${proxy}/`)).text()).match(/space_code=\w+/)[0]}`;
  const cookie = (await get(entry)).headers.get("set-cookie").split(";")[0];
  const answers = await Promise.all([
    get(`${daemon.appUrl}/api/runs`, { cookie }),
    get(`${proxy}/api/runs`, { origin: daemon.url }),
    get(`${proxy}/`, { origin: "http://127.0.0.1:1" }),
    get(entry),
    get(`${daemon.appUrl}/api/runs`),
    get(`${daemon.appUrl}/api/runs`, { "x-senclaw-app-token": "sca_wrong" }),
  ]);
  expect(answers.map((answer) => answer.status)).toEqual([200, 200, 403, 401, 401, 401]);

  daemon.admits = false;
  await page.goto(daemon.url);
  await expect(page.frameLocator("iframe").locator("body")).toHaveText("The daemon says no.");
});

test("another origin cannot frame Belay, even once it is signed in", async ({ daemon, page }) => {
  await page.goto(daemon.url);
  await expect(app(page)).toBeAttached();
  const other = createServer((_, response) => response.setHeader("content-type", "text/html").end(daemon.hostPage(new URL(daemon.url))));
  await once(other.listen(0, "127.0.0.1"), "listening");
  await page.goto(`http://127.0.0.1:${other.address().port}`);
  await expect.poll(() => page.frames()[1].url()).toMatch(/^chrome-error:/);
  other.close().closeAllConnections();
});

test("a visible tab keeps Belay running, a hidden one does not, and coming back wakes it", async ({ daemon, page }) => {
  await page.clock.install();
  await page.goto(daemon.appUrl);
  await expect(page.locator(".app.live")).toBeAttached();
  await expect.poll(() => pings(daemon)).toBeGreaterThan(0);
  const sweepOverAHeartbeat = async (period) => (await Promise.all([daemon.sweep(period), page.clock.fastForward(30_000)]))[0];
  expect(await sweepOverAHeartbeat(BUSY)).toBe("kept");

  await setHidden(page, true);
  await expect.poll(() => sweepOverAHeartbeat(IDLE)).toBe("reaped");
  await setHidden(page, false);
  await expect.poll(() => daemon.app).not.toBeNull();
  await expect(page.locator(".app.live")).toBeAttached();
});

test("a terminal keeps Belay running after its tab has gone", async ({ daemon, page, world }) => {
  await world.play(on("greet", say("Greeted.")));
  await page.goto(`${daemon.appUrl}${await world.run("greet")}?panel=terminal`);
  await page.getByRole("button", { name: "Shell" }).first().click();
  await expect(page.locator(".xterm")).toBeVisible();
  await expect.poll(status(world)).toBe("done");
  await page.close();
  expect([await daemon.sweep(BUSY), await daemon.sweep(BUSY), await daemon.sweep(BUSY)]).toEqual(["kept", "kept", "kept"]);
});
