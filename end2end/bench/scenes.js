// What is measured of a workbench. Belay and CloudCLI go through the same code, each in a new home.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { on, say, World } from "../world.js";
import { marks } from "./corpus.js";
import { resident } from "./memory.js";
import { Tab } from "./tab.js";
import { settle, until } from "./wait.js";

const WORD_MS = 50;
/** 62 words, so 3.1 seconds. */
const SLOW_REPLY = `Firstword ${"and so on ".repeat(20)}Lastword`;

/** Plays a scene on a workbench that has been run once, signed in to, and stopped. */
export async function play(scene, Workbench, browser, corpus) {
  const world = await World.create();
  const bench = new Workbench(world);
  try {
    await bench.start();
    await bench.signIn(browser);
    await bench.stop();
    return await scene({ world, bench, sights: Workbench.sights, browser, corpus });
  } finally {
    await Promise.all(browser.contexts().map((context) => context.close()));
    await bench.stop();
    await world.close();
  }
}

/** No history: start, load the page, send a prompt and a follow-up. */
export async function firstPrompt({ world, bench, sights, browser }) {
  await world.play(on("alpha", say("Answered.")), on("beta", say(SLOW_REPLY, { word_delay_ms: WORD_MS })));
  const began = performance.now();
  await bench.start();
  const figures = { start: performance.now() - began };
  await settle();
  figures.memory = resident(bench.pid);

  const tab = await Tab.open(browser, bench.storage, { prompt: sights.prompt, ready: sights.ready });
  await settle();
  await tab.page.goto(bench.origin, { waitUntil: "commit" });
  for (const name of ["ready", "prompt"]) figures[name] = (await tab.seen(name)) - (await tab.navigated());
  await settle();
  figures.bytes = tab.bytes;

  const send = async (prompt, reply) => {
    await tab.page.locator(sights.ready[0]).pressSequentially(prompt);
    await settle();
    await tab.watch(prompt, [sights.reply, reply]);
    await tab.page.keyboard.press("Enter");
    const shown = await tab.seen(prompt);
    return { shown, sent: await tab.lastInput(), asked: await askedAt(world, prompt) };
  };
  const first = await send("Say alpha", "Answered.");
  await settle();
  const second = await send("Say beta", "Firstword");
  return { ...figures, send: first.asked - first.sent, followUp: second.asked - second.sent, token: second.shown - second.asked - WORD_MS };
}

/** A history that the workbench has never seen: list it, open the big session, and search. */
export async function history({ world, bench, sights, browser, corpus }) {
  cpSync(corpus.config, join(world.home, ".claude"), { recursive: true, preserveTimestamps: true });
  await settle();
  const began = performance.now();
  await bench.start();
  await until(async () => (await bench.countSessions()) === corpus.sessions, 20);
  const figures = { listed: performance.now() - began };
  if (bench.finds) {
    await until(() => bench.finds(marks.output, marks.last), 100);
    figures.searchable = performance.now() - began;
  }
  await settle();
  figures.memoryWithHistory = resident(bench.pid);

  const tab = await Tab.open(browser, bench.storage);
  const big = (await bench.showSessions(tab.page, corpus.big.cwd)).filter({ hasText: marks.title });
  await big.waitFor();
  await settle();
  figures.open = await tab.time("open", [sights.reply, marks.last], () => big.click());
  await settle();

  const box = await bench.showSearch(tab.page);
  await settle();
  // As if pasted, so that no search for a part of the word has warmed anything.
  figures.search = await tab.time("search", [sights.hit, marks.reply], () => box.fill(marks.reply));
  return figures;
}

/** When the model first heard `text`. */
export async function askedAt(world, text) {
  return (await world.requests()).find(({ body }) => JSON.stringify(body.messages).includes(text)).at_ms;
}
