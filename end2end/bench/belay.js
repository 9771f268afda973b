// How the benchmark drives Belay.
import { end } from "../world.js";
import { until } from "./wait.js";

export class Belay {
  static sights = {
    prompt: ["textarea[aria-label=Prompt]"],
    ready: [".app.live textarea[aria-label=Prompt]"],
    reply: ".conversation .reply, .conversation .draft",
    hit: ".palette [role=option]",
  };

  constructor(world) {
    this.world = world;
  }

  /** Resolves once the start page has been served. */
  async start() {
    await this.world.serve();
    [this.pid, this.origin] = [this.world.server.child.pid, this.world.origin];
    await until(async () => (await fetch(this.origin, { headers: { authorization: `Bearer ${this.world.token}` } })).ok);
  }

  stop() {
    return end(this.world.server?.child);
  }

  /** Keeps what a signed-in browser holds. */
  async signIn(browser) {
    const context = await browser.newContext();
    await context.request.get(this.world.url("/usage"));
    this.storage = await context.storageState();
    await context.close();
  }

  async countSessions() {
    return (await this.world.api("/sessions")).length;
  }

  /** Sessions are imported from the oldest on, and the big one is the newest. */
  async finds(...words) {
    const hits = await Promise.all(words.map((word) => this.world.api(`/search?q=${word}`)));
    return hits.every((found) => found.length > 0);
  }

  async showSessions(page) {
    await page.goto(`${this.origin}/sessions`);
    await page.locator(".app.live").waitFor();
    return page.locator(".sessions .item");
  }

  async showSearch(page) {
    await page.getByRole("button", { name: "Search", exact: true }).click();
    return page.getByRole("combobox", { name: "Search" });
  }
}
