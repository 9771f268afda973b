// Times each feature through each interface, on a usual input and on ten times that. `./dev bench sizes [SCENE…]` runs it.
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "@playwright/test";
import config from "../playwright.config.js";
import { bash, on, say, World } from "../world.js";
import { marks, writeCorpus, writeLongOutput } from "./corpus.js";
import { Interfaces } from "./interfaces.js";
import { peak } from "./memory.js";
import { markdownTable, mib, ms } from "./report.js";
import { until } from "./wait.js";

const INTERFACES = ["cli", "rest", "mcp", "page"];

function history(world, options) {
  const corpus = writeCorpus(join(world.home, "corpus"), options);
  renameSync(corpus.config, join(world.home, ".claude"));
  return corpus;
}

/** A turn makes an imported run one of Belay's own, and only those are offered over MCP. */
async function proceed(world, use, id) {
  await world.play(on("go on", say("Going on.")));
  return ["Continue it", { cli: await use.cli(["run", "go on", "--resume", id, "--cwd", world.workspace], "Going on.") }];
}

/** Each scene yields a feature's name and its times. `scale` is 1 or 10. */
const scenes = {
  async *sessions(world, use, scale) {
    history(world, { sessions: 500 * scale, entries: 100 });
    await world.serve();
    yield ["List", { cli: await use.cli(["sessions"], "Task 0 "), rest: await use.rest("GET /sessions", "Task 0 "), page: await use.page("/sessions", ".sessions", marks.title) }];
    yield ["Import all", { cli: await use.cli(["import", "--all"], "Imported") }];
    yield ["Search", { cli: await use.cli(["search", marks.last], marks.last), rest: await use.rest(`GET /search?q=${marks.last}`, marks.last), page: await use.palette(marks.last) }];
    yield ["History", { cli: await use.cli(["history"], marks.title), rest: await use.rest("GET /runs", marks.title), mcp: await use.mcp("coder_history", {}, "workspaces") }];
  },

  async *rows(world, use, scale) {
    // Ten entries are six rows.
    const { big } = history(world, { sessions: 0, entries: 33_400 * scale, stepBytes: 300 });
    await world.serve();
    yield ["Import", { cli: await use.cli(["import", big.id], "Imported") }];
    const { id } = await world.api("/run/last");
    yield ["The last rows", { rest: await use.rest(`GET /run/${id}/timeline?limit=100`, marks.last), page: await use.page(`/run/${id}`, ".reply", marks.last) }];
    yield ["All rows", { cli: await use.cli(["timeline", id], marks.title), rest: await use.rest(`GET /run/${id}/events`, marks.last) }];
    yield ["Filter the steps", { page: await use.page(`/run/${id}?panel=timeline&decision=error`, ".panel", "No step matches") }];
    yield ["Team", { rest: await use.rest(`GET /run/${id}/team`, "agents"), page: await use.page(`/run/${id}?panel=team`, ".panel .empty") }];
    yield ["Replay", { cli: await use.cli(["replay", id], marks.last) }];
    yield ["Export", { cli: await use.cli(["export", id], marks.last), rest: await use.rest(`GET /run/${id}/export?format=jsonl`, marks.last) }];
    yield await proceed(world, use, id);
    yield ["A page of rows", { rest: await use.rest(`GET /run/${id}/timeline?after=9000&limit=30`, "seq"), mcp: await use.mcp("coder_timeline", { run_id: id, after: 9000 }, "next_after") }];
    yield ["Status", { rest: await use.rest(`GET /run/${id}`, "Going on."), mcp: await use.mcp("coder_status", { run_id: id }, "Going on.") }];
    yield ["Delete", { cli: await use.cli(["delete", id], "Deleted") }];
  },

  async *files(world, use, scale) {
    for (let folder = 0; folder < 200 * scale; folder++) {
      mkdirSync(join(world.workspace, `part${folder}`));
      for (let file = 0; file < 100; file++) writeFileSync(join(world.workspace, `part${folder}/file${file}.js`), `export const item = "${folder}/${file}";\n`);
    }
    world.put("part0/needle.js", `// ${marks.reply}\n`);
    // A file that is as new as the index has to be read, which is not the usual case.
    world.sh("find . -name '*.js' -exec touch -d '1 hour ago' {} + && git add . && git -c gc.auto=0 commit -qm files");
    const change = `for file in part*/file0.js; do echo '// changed' >> $file; done; seq ${5000 * scale} > long.txt`;
    await world.play(on("touch", bash("touch new.txt"), say("Touched.")), on("change", bash(change), say("Changed.")));
    await world.serve();
    yield ["A first run of one command", { cli: await use.cli(["run", "--mode", "auto", "touch"], "Touched.") }];
    yield ["A run that changes one file in 100", { cli: await use.cli(["run", "--mode", "auto", "change"], "Changed.") }];
    const { id } = await world.api("/run/last");
    yield ["Its timeline", {
      cli: await use.cli(["timeline", id], "Changed."),
      rest: await use.rest(`GET /run/${id}/timeline`, "Changed."),
      mcp: await use.mcp("coder_timeline", { run_id: id }, "Changed."),
      page: await use.page(`/run/${id}?panel=timeline`, ".timeline", "seq"),
    }];
    yield ["Its diff", {
      cli: await use.cli(["diff", id], "+// changed"),
      rest: await use.rest(`GET /run/${id}/diff`, "+// changed"),
      mcp: await use.mcp("coder_diff", { run_id: id }, "long.txt"),
      page: await use.page(`/run/${id}`, ".changes", "// changed"),
    }];
    yield ["Find a file by name", { page: await use.palette("needle") }];
    const cwd = encodeURIComponent(world.workspace);
    yield ["Find a text", { rest: await use.rest(`GET /grep?cwd=${cwd}&q=${marks.reply}`, "needle.js") }];
    yield ["The file tree", { rest: await use.rest(`GET /files?cwd=${cwd}`, "part0"), page: await use.page("/?panel=files", ".panel", "part0") }];
    yield ["Blame", { cli: await use.cli(["blame", id, "long.txt"], "4999") }];
    yield ["Rewind, and undo that", { cli: await use.cli(["rewind", id, "--yes", "--json"], "long.txt"), rest: await use.rest(`POST /run/${id}/rewind`, "long.txt", { to: 1 }) }];
  },

  async *output(world, use, scale) {
    const session = writeLongOutput(join(world.home, ".claude"), world.workspace, 2e6 * scale);
    await world.serve();
    yield ["Import", { cli: await use.cli(["import", session], "Imported") }];
    const { id } = await world.api("/run/last");
    yield await proceed(world, use, id);
    yield ["Read", {
      rest: await use.rest(`GET /run/${id}/steps/1/output`, marks.output),
      mcp: await use.mcp("coder_timeline", { run_id: id, step: 1, offset: 1e6 * scale }, "next_offset"),
      page: await use.page(`/run/${id}`, ".reply", marks.last),
    }];
    const word = marks.output;
    yield ["Find its last word", { cli: await use.cli(["search", word], word), rest: await use.rest(`GET /search?q=${word}`, word), page: await use.palette(word) }];
  },

  async *terminal(world, use, scale) {
    await world.serve();
    await use.page("/?panel=terminal", ".panel");
    const { page } = use.tab;
    await page.getByRole("button", { name: "Shell", exact: true }).click();
    await until(async () => /[$#]/.test(await page.locator(".xterm-rows").innerText()));
    await page.keyboard.type(`yes 'a line of a build log, of about the usual length' | head -c ${1e7 * scale}; echo ended-$?`);
    yield ["Print", { page: await use.tab.time("ended", [".xterm-rows", "ended-0"], () => page.keyboard.press("Enter")) }];
  },
};

const TITLES = { sessions: "500 and 5,000 sessions", rows: "20,000 and 200,000 rows", files: "20,000 and 200,000 files", output: "An output of 2 and 20 MB", terminal: "10 and 100 MB in a terminal" };

async function play(scene, browser, scale) {
  const world = await World.create();
  world.put("../.senclaw/space-apps/claude-code/config.toml", "[server]\nimport_sessions = false\n");
  const [use, features] = [new Interfaces(world, browser), []];
  try {
    for await (const feature of scene(world, use, scale)) features.push(feature);
    return { features, memory: peak(world.server.child.pid) };
  } finally {
    await use.tab?.close();
    await world.close();
  }
}

const time = (value) => (value < 1000 ? ms(value) : `${(value / 1000).toFixed(1)} s`);
const browser = await chromium.launch(config.use.launchOptions);
try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(scenes)) {
    if (!scenes[name]) throw new Error(`the scenes are ${Object.keys(scenes).join(", ")}`);
    const [usual, large] = [await play(scenes[name], browser, 1), await play(scenes[name], browser, 10)];
    const cells = (times, index) => INTERFACES.map((it) => (it in times ? `${time(times[it])}, ${time(large.features[index][1][it])}` : ""));
    const rows = usual.features.map(([feature, times], index) => [feature, ...cells(times, index)]);
    console.log(`${markdownTable([TITLES[name], "CLI", "REST", "MCP", "Page"], rows)}\n`);
    console.log(`The server's peak memory: ${mib(usual.memory)}, ${mib(large.memory)}.\n`);
  }
} finally {
  await browser.close();
}
