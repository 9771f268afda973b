// Each test gets a world with Belay serving it, and fails if the page logs an error or asks another host for anything.
import AxeBuilder from "@axe-core/playwright";
import { test as base, expect } from "@playwright/test";
import { World } from "../world.js";

export { expect };
export { bash, on, say, tool, write } from "../world.js";

export const test = base.extend({
  world: async ({}, use) => {
    const world = await World.create();
    await world.serve();
    await use(world);
    await world.close();
  },
  // The errors that a test brings about on purpose.
  expectedErrors: [/^$/, { option: true }],
  app: async ({ page, world, expectedErrors }, use, info) => {
    const errors = [];
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    page.on("pageerror", (error) => errors.push(error.stack));
    page.on("request", (request) => /^(data:|http:\/\/127\.0\.0\.1:)/.test(request.url()) || errors.push(request.url()));
    await use(new App(page, world, info));
    expect(errors.filter((error) => !expectedErrors.test(error))).toEqual([]);
  },
});

export class App {
  constructor(page, world, info) {
    Object.assign(this, { page, world, info });
    this.prompt = page.getByRole("textbox", { name: "Prompt" });
    this.card = page.locator(".card");
    this.rows = page.getByRole("region", { name: "Conversation" });
    this.panel = page.getByRole("complementary", { name: "Workspace" });
    this.sidebar = page.getByRole("navigation", { name: "Workspaces and runs" });
    this.dialog = page.getByRole("dialog");
  }

  /** Opens a page, and waits until it has hydrated and connected. */
  async open(path) {
    await this.page.goto(this.world.url(path));
    await this.ready();
  }

  async ready() {
    await expect(this.page.locator(".app.live")).toBeAttached();
  }

  async send(text, key = "Enter") {
    await this.prompt.fill(text);
    await this.prompt.press(key);
    await expect(this.prompt).toHaveValue("");
  }

  async reaches(status) {
    await expect(this.page.locator(".status .dot")).toHaveAttribute("aria-label", status);
  }

  press(name, within = this.page) {
    return within.getByRole("button", { name, exact: true }).click();
  }

  follow(name, within = this.page) {
    return within.getByRole("link", { name, exact: typeof name === "string" }).click();
  }

  /** On a phone the sidebar and the panel are each a tap away. */
  async showSidebar() {
    if (!(await this.sidebar.isVisible())) await this.follow("Workspaces and runs");
  }

  async showPanel(name) {
    if (!(await this.panel.isVisible())) await this.page.locator(".bar > a[href*='panel=']:visible").first().click();
    await this.follow(new RegExp(`^${name}`), this.page.getByRole("navigation", { name: "Panels" }));
  }

  /** Presses Enter as an input method does when it confirms its text. */
  confirmComposition(field) {
    return field.evaluate((element) => {
      for (const key of [{ isComposing: true }, { keyCode: 229 }]) {
        element.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true, cancelable: true, ...key }));
      }
    });
  }

  /** In both themes: axe finds nothing serious, and nothing overflows. Keeps a screenshot of each. */
  async inspect(name) {
    for (const colorScheme of ["dark", "light"]) {
      await this.page.emulateMedia({ colorScheme });
      await this.page.screenshot({ path: `test-results/screens/${name}-${this.info.project.name}-${colorScheme}.png` });
      const { violations } = await new AxeBuilder({ page: this.page }).analyze();
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      expect(serious.flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${name}, ${id}: ${html} ${failureSummary}`))).toEqual([]);
    }
    expect(await this.page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBe(0);
  }
}
