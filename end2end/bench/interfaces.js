// Times one request through each of Belay's interfaces. Each fails unless the answer holds what is expected of it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { binaries } from "../world.js";
import { Tab } from "./tab.js";

/** Reads to the end, without keeping it all. */
async function expectIn(chunks, expected) {
  let [tail, found] = ["", false];
  for await (const chunk of chunks) {
    if (found) continue;
    tail = tail.slice(-200) + Buffer.from(chunk).toString("latin1");
    found = tail.includes(expected);
  }
  if (!found) throw new Error(`no ${JSON.stringify(expected)} in …${tail.slice(-300)}`);
}

async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export class Interfaces {
  constructor(world, browser) {
    Object.assign(this, { world, browser });
  }

  cli(args, expected) {
    return timed(async () => {
      const child = spawn(join(binaries, "belay"), args, { cwd: this.world.workspace, env: this.world.env, stdio: ["ignore", "pipe", "pipe"] });
      const said = text(child.stderr);
      await Promise.all([expectIn(child.stdout, expected), once(child, "exit")]).catch(async (cause) => {
        throw new Error(await said, { cause });
      });
    });
  }

  /** `route` is a method and a path under `/api`. */
  rest(route, expected, body) {
    const [method, path] = route.split(" ");
    // Node takes far longer to unpack a long answer than Belay to send it.
    const headers = { authorization: `Bearer ${this.world.token}`, "accept-encoding": "identity" };
    const request = { method, headers, body: body && JSON.stringify(body) };
    return timed(async () => expectIn((await fetch(`${this.world.origin}/api${path}`, request)).body, expected));
  }

  mcp(name, input, expected) {
    return this.rest("POST /mcp/control", expected, { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: input } });
  }

  /** A new tab, from the navigation until the page is live and holds `text` in `selector`. */
  async page(path, selector, text = "") {
    await this.tab?.close();
    this.tab = await Tab.open(this.browser, undefined, { shown: [`.app.live ${selector}`, text] });
    await this.tab.page.context().request.get(this.world.url("/usage"));
    await this.tab.page.goto(this.world.origin + path, { waitUntil: "commit" });
    return (await this.tab.seen("shown")) - (await this.tab.navigated());
  }

  /** In the tab that is open: from pasting `word` into the palette until it is found. */
  async palette(word) {
    const { page } = this.tab;
    await page.keyboard.press("Control+k");
    return this.tab.time(word, [".palette [role=option]", word], () => page.getByRole("combobox", { name: "Search" }).fill(word));
  }
}
