import { end } from "../world.js";
import { bash, expect, on, say, test } from "./fixtures.js";

test("the picker marks repositories, and open folders are kept across a restart @phone", async ({ app, page, world }) => {
  world.put("../notes/todo.txt", "");
  await app.open("/open");
  await expect(page.locator(".folders .item")).toHaveText(["notes", "projectgit"]);
  await page.getByLabel("Path of a folder").fill("~/missing");
  await page.getByLabel("Path of a folder").press("Enter");
  await expect(page.getByRole("alert")).toContainText("is not a folder");
  await app.inspect("picker");
  await app.press("Open notes");
  await expect(page.getByRole("heading", { name: "What should Claude do in notes?" })).toBeVisible();

  await page.goto("about:blank");
  await end(world.server.child);
  await world.serve([]);
  await app.open("/");
  await app.showSidebar();
  await expect(app.sidebar.locator(".workspace h2")).toHaveText(["project", "notes"]);
  await app.inspect("sidebar");
  await app.press("Close notes");
  await expect(page.getByRole("heading", { name: "What should Claude do in project?" })).toBeVisible();
  await app.open("/open");
  await expect(page.getByRole("button", { name: "~/notes" })).toBeVisible();
});

test("a folder is asked about once, and nothing in it runs before it is trusted @phone", async ({ app, page, world }) => {
  const hook = (command) => JSON.stringify({ hooks: { SessionStart: [{ hooks: [{ type: "command", command }] }] } });
  world.put(".claude/settings.json", hook("touch hooked"));
  world.put("CLAUDE.md", "Be brief.");
  await app.open("/");
  await expect(page.getByText("Paid by")).toBeVisible();
  await expect(page.locator(".trust")).toContainText(/Do you trust this folder\?.*touch hooked/s);
  await app.inspect("trust");
  await app.press("Keep it isolated");
  await page.getByText("This folder is isolated").click();
  expect(world.file("hooked")).toBeNull();

  await app.press("Trust this folder");
  await expect(page.getByText("This folder is trusted")).toBeVisible();
  await app.send("hello");
  await expect(app.rows).toContainText("Trusted folder: loaded 1 hook, instructions");
  await expect.poll(() => world.file("hooked")).toBe("");
  world.put(".claude/settings.json", hook("touch other"));
  await app.open("/");
  await expect(page.getByText("What this folder runs has changed")).toBeVisible();
});

test("switching runs loses no stream, draft or scroll position", async ({ app, page, world }) => {
  const lines = (name, count) => Array.from({ length: count }, (_, index) => `${name} ${index}`);
  const talk = (name) => ({ content: lines(name, 60).map((text) => ({ text })), word_delay_ms: 60 });
  await world.play(on("run one", talk("first")), on("run two", talk("second")));
  await app.open(await world.run("run one"));
  await world.run("run two");
  await app.prompt.fill("half a thought");
  for (const name of ["two", "one", "two", "one"]) {
    await app.follow(new RegExp(`run ${name}`), app.sidebar);
    await expect(app.rows.locator(".reply").last()).toContainText(name === "one" ? "first" : "second");
  }
  await app.reaches("done");
  await expect(app.prompt).toHaveValue("half a thought");
  await expect(app.rows.locator(".turn-end")).toBeInViewport();
  await expect(async () => {
    await app.rows.evaluate((element) => element.scrollTo(0, 0));
    await expect(app.rows.locator(".reply")).toHaveText(lines("first", 60), { timeout: 500 });
  }).toPass();

  await app.rows.getByText("first 20").evaluate((row) => row.scrollIntoView());
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  const top = async () => Math.round((await app.rows.getByText("first 20").boundingBox()).y);
  const before = await top();
  await app.follow(/run two/, app.sidebar);
  await expect(app.prompt).toHaveValue("");
  await app.follow(/run one/, app.sidebar);
  await expect.poll(async () => Math.abs((await top()) - before)).toBeLessThan(2);
});

test("a worktree run is merged with a button", async ({ app, page, world }) => {
  await world.play(on("task", bash("echo made > apart"), say("Finished.")));
  await app.open("/");
  await page.getByLabel("worktree").check();
  await app.send("task");
  await app.reaches("done");
  expect(world.file("apart")).toBeNull();
  await app.follow("Merge…");
  await app.inspect("merge");
  await app.press("Merge");
  await expect(app.rows).toContainText("Merged 1 file");
  expect(world.file("apart")).toBe("made\n");
});
