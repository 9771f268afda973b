// Measures CloudCLI, the bare CLI and Belay in turns, and prints the medians. `./dev bench [ROUNDS]` runs it.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { availableParallelism, cpus, networkInterfaces, tmpdir } from "node:os";
import { join } from "node:path";
import { chromium } from "@playwright/test";
import config from "../playwright.config.js";
import { commands, hosts, warmPrompts } from "./bare.js";
import { Belay } from "./belay.js";
import { CloudCli } from "./cloudcli.js";
import { writeCorpus } from "./corpus.js";
import { report } from "./report.js";
import { firstPrompt, history, play } from "./scenes.js";

const rounds = Number(process.argv[2] ?? 5);
if (!Number.isInteger(rounds) || rounds < 1) throw new Error("the number of rounds is a whole number from 1 up");
if (Object.values(networkInterfaces()).flat().some(({ internal }) => !internal)) {
  throw new Error("CloudCLI calls outside hosts, so run this with `./dev bench`, which leaves it only loopback");
}

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "corpus-")));
const browser = await chromium.launch(config.use.launchOptions);
try {
  const [corpus, samples] = [writeCorpus(scratch), { cloudcli: [], bare: [], belay: [] }];
  for (let round = 1; round <= rounds; round++) {
    console.error(`round ${round} of ${rounds}`);
    for (const scene of [firstPrompt, history]) {
      samples.cloudcli.push(await play(scene, CloudCli, browser, corpus));
      samples.belay.push(await play(scene, Belay, browser, corpus));
    }
    samples.bare.push(await warmPrompts());
    for (const [name, run] of Object.entries(hosts)) samples[name].push(await commands(run));
  }
  const megabytes = (bytes) => `${Math.round(bytes / 1e6)} MB`;
  console.log(`${availableParallelism()} cores of ${cpus()[0].model}, Chromium ${browser.version()}. Medians of ${rounds}, with the range.`);
  console.log(`The history is ${corpus.sessions} sessions, ${megabytes(corpus.bytes)}; the big one has ${corpus.big.entries} entries, ${megabytes(corpus.big.bytes)}.`);
  console.log(`\n${report(samples)}\n`);
} finally {
  await browser.close();
  rmSync(scratch, { recursive: true, force: true });
}
