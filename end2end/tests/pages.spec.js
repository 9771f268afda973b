import { claude } from "../world.js";
import { bash, expect, on, say, test, write } from "./fixtures.js";

test("the timeline filters by tool, decision and file @phone", async ({ app, page, world }) => {
  await world.play(on("task", write("notes.md", "x"), bash("mkdir denied"), bash("touch made"), say("Finished.")));
  await app.open(await world.run("task", { mode: "edit", deny: ["Bash(mkdir *)"] }));
  await app.press("Allow");
  await app.reaches("done");
  await app.showPanel("Timeline");
  const steps = app.panel.locator(".timeline li");
  await expect(steps).toHaveText([/notes.md.*allowed by the level/s, /denied by Bash\(mkdir \*\)/, /allowed by you · \d/]);
  await app.inspect("timeline");
  await app.follow("Bash", app.panel);
  await expect(steps).toHaveCount(2);
  await app.follow("Allowed", app.panel);
  await expect(steps).toHaveText([/touch made/]);
  await page.getByLabel("Filter by file").fill("notes");
  await page.getByLabel("Filter by file").press("Enter");
  await expect(app.panel).toContainText("No step matches");
});

test("usage shows the spend by day, model and workspace @phone", async ({ app, page, world }) => {
  await app.open("/usage");
  await expect(page.getByText("Nothing was spent")).toBeVisible();
  await world.play(on("task", say("Finished.", { usage: { input_tokens: 250_000, output_tokens: 0 } })));
  for (const model of ["opus", "sonnet"]) expect(await world.start("run", "task", "--model", model)).toBe(0);
  await app.follow("7 days");
  await expect(page.locator(".figures tbody tr")).toHaveText([/opus.*\$1\.00/, /sonnet.*\$0\.50/]);
  await expect(page.locator(".chart rect")).toHaveCount(2);
  await app.inspect("usage");
  await app.follow("by workspace");
  await expect(page.locator(".figures tbody tr")).toHaveText([/~\/project.*\$1\.50/]);
});

test("settings: health, defaults, saved rules and the tester @phone", async ({ app, page, world }) => {
  const config = "../.senclaw/space-apps/claude-code/config.toml";
  world.put(config, "# mine\ndeny = ['Bash(npm publish *)']\n");
  await world.play(on("task", bash("npm test"), say("Finished.")));
  await app.open(await world.run("task", { mode: "edit" }));
  await app.press("Always allow here");
  await app.reaches("done");
  await app.open("/settings");
  await expect(page.locator(".health")).toContainText(/Who pays\s*your API key.*\/compact/s);

  const check = async (input, verdict) => {
    await page.getByLabel("Input to test").fill(input);
    await app.press("Check");
    await expect(page.locator(".verdict")).toContainText(verdict);
  };
  await check("env npm publish", /^deny/);
  await check("npm test", /^allow/);
  await app.inspect("settings");
  await app.press("Remove Bash(npm test *)");
  await expect(page.locator(".verdict")).toContainText(/^ask/);

  await page.getByLabel("Level in the web app").selectOption("plan");
  await app.press("Save");
  await expect.poll(() => world.file(config)).toMatch(/^# mine\ndeny = .*\[defaults\]\nmode = "plan"/s);
  await app.open("/");
  await expect(page.getByLabel("Level")).toHaveValue("plan");
});

test("a terminal's session is continued, found at its row, renamed and deleted @phone", async ({ app, page, world }) => {
  const filler = Array.from({ length: 120 }, (_, index) => ({ text: index === 10 ? "The heron waits." : `Filler ${index}.` }));
  await world.play(on("begun in a terminal", { content: filler }), on("go on", say("Continued.")));
  world.sh(`${claude} -p 'begun in a terminal' </dev/null`);
  await app.open("/sessions");
  await app.inspect("sessions");
  await page.locator(".sessions .item", { hasText: "begun in a terminal" }).click();
  await app.send("go on");
  await expect(app.rows.getByText("Continued.")).toBeVisible();
  expect(await world.heard()).toContain("The heron waits.");

  await page.keyboard.press("Control+k");
  await page.keyboard.type("heron");
  await expect(page.getByRole("option").locator("mark")).toHaveText(["heron"]);
  await app.inspect("palette");
  await page.keyboard.press("Enter");
  await expect(app.rows.locator(".focus").getByText("The heron waits.")).toBeInViewport();

  await app.follow("Rename, export or delete");
  await app.dialog.getByLabel("Title").fill("Bird notes");
  await app.inspect("run-dialog");
  await app.press("Rename");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Bird notes");
  await app.follow("Rename, export or delete");
  await app.follow("Delete…");
  await app.press("Delete");
  await expect(page.getByRole("heading", { name: /What should Claude do/ })).toBeVisible();
  expect(await world.api("/runs")).toEqual([]);
});

test("a session that went on in a terminal shows all of it when it is opened", async ({ app, page, world }) => {
  await world.play(on("begun", say("First answer.")), on("went on", say("Second answer.")));
  world.sh(`${claude} -p begun </dev/null`);
  await world.api("/import", { all: true });
  await app.open("/sessions");
  world.sh(`${claude} -p --continue 'went on' </dev/null`);
  await app.follow(/^begun/, page.getByRole("main"));
  await expect(app.rows.locator(".reply")).toHaveText(["First answer.", "Second answer."]);
});
