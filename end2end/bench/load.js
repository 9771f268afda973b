// Measures the server under many runs, tabs and processes at once, and over many runs in a row. `./dev bench load` runs it.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { chromium } from "@playwright/test";
import config from "../playwright.config.js";
import { bash, on, say, World } from "../world.js";
import { peak, resident } from "./memory.js";
import { markdownTable, mib } from "./report.js";
import { settle, until } from "./wait.js";

const [SERVED, OWN, TABS, STEPS, IN_A_ROW] = [16, 4, 4, 20, 200];
const REPLY = `Finished.\n\n\`\`\`js\nconst total = 1 + 1;\n\`\`\`\n\n${"And so on. ".repeat(50)}`;

async function ended(world, run) {
  const { status } = await until(async () => {
    const state = await world.api(run);
    return !["running", "waiting"].includes(state.status) && state;
  }, 100);
  assert.equal(status, "done");
}

/** One more tab is frozen, so it stops reading, and must have caught up after it wakes. */
async function atOnce(world, browser) {
  const steps = Array.from({ length: STEPS }, (_, step) => bash(`seq 2000; echo ${step} >> "log-$TASK"`));
  await world.play(on("task", ...steps, say(REPLY, { word_delay_ms: 5 })));
  await world.serve();
  const began = performance.now();
  const own = Array.from({ length: OWN }, (_, index) => world.start("run", "task", "--mode", "auto", "--env", `TASK=own${index}`));
  const runs = await Promise.all(Array.from({ length: SERVED }, (_, index) => world.run("task", { env: [`TASK=served${index}`] })));
  const tabs = [];
  for (const run of runs.slice(0, TABS + 1)) {
    const page = await (await browser.newContext()).newPage();
    await page.goto(world.url(run), { timeout: 120_000 });
    await page.locator(".app.live").waitFor({ timeout: 120_000 });
    tabs.push(page);
  }
  const frozen = await tabs[0].context().newCDPSession(tabs[0]);
  await frozen.send("Debugger.enable");
  await frozen.send("Debugger.pause");
  for (const run of runs) await ended(world, run);
  assert.deepEqual(await Promise.all(own), Array(OWN).fill(0));
  const seconds = (performance.now() - began) / 1000;
  await frozen.send("Debugger.disable");

  const numbers = steps.map((_, step) => step + 1);
  for (const { id } of await world.api("/runs")) {
    const rows = (await world.api(`/run/${id}/timeline`)).filter((row) => row.kind === "step");
    assert.deepEqual(rows.map(({ step, outcome, output }) => [step, outcome === "ok" || output]), numbers.map((step) => [step, true]));
  }
  for (const [index, page] of tabs.entries()) {
    await page.locator(".turn-end").waitFor();
    const shown = await page.locator(".row").evaluateAll((rows) => rows.map((row) => Number(row.dataset.seq)));
    assert.deepEqual(shown, (await world.api(`${runs[index]}/timeline`)).map((row) => row.seq));
    await page.context().close();
  }
  return `${SERVED + OWN} runs of ${STEPS} commands took ${seconds.toFixed(0)} s, and the server's memory peaked at ${mib(peak(world.server.child.pid))}.`;
}

async function inARow(world) {
  world.put("../.senclaw/space-apps/claude-code/config.toml", "[server]\nidle_secs = 0\n");
  await world.play(on("task", bash("date +%N > stamp"), say("Done.")));
  await world.serve();
  const [{ pid }, rows] = [world.server.child, []];
  for (let count = 1; count <= IN_A_ROW; count++) {
    await ended(world, await world.run("task"));
    if (count % 50 > 0) continue;
    await settle();
    const children = world.sh(`ps -o pid= --ppid ${pid} | wc -l`).trim();
    rows.push([count, mib(resident(pid)), readdirSync(`/proc/${pid}/fd`).length, children]);
  }
  return markdownTable(["Runs in a row", "Memory", "Descriptors", "Child processes"], rows);
}

const browser = await chromium.launch(config.use.launchOptions);
try {
  for (const scene of [atOnce, inARow]) {
    const world = await World.create();
    console.log(`${await scene(world, browser).finally(() => world.close())}\n`);
  }
} finally {
  await browser.close();
}
