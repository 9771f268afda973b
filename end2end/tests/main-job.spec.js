import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { binaries, end, launch } from "../world.js";
import { App, bash, expect, on, say, test } from "./fixtures.js";

const demo = join(import.meta.dirname, "../demo");

test("a task, a card, a failing test, a fix and its diff @phone", async ({ app, page, world }) => {
  cpSync(join(demo, "shop"), world.workspace, { recursive: true });
  await world.play(...JSON.parse(readFileSync(join(demo, "script.json"))).conversations);
  await app.open("/");
  await expect(page.getByText("Paid by your API key")).toBeVisible();
  await expect(page.getByLabel("Level")).toHaveValue("auto");
  await app.inspect("start");
  await page.getByLabel("Level").selectOption("edit");
  await app.send("Fix the failing test");

  await expect(app.card.getByLabel("Command")).toHaveValue("npm test");
  await app.press("Allow");
  await expect(app.rows.getByRole("img", { name: "failed" })).toBeVisible();
  await expect(app.rows.locator(".step")).toHaveCount(5);
  await expect(app.card).toBeVisible();
  await app.inspect("card");
  await app.press("Allow for this run");
  await app.reaches("done");
  await expect(app.rows.getByText("Both tests pass.")).toBeVisible();
  await app.rows.getByText("npm test").last().click();
  await expect(app.rows.getByText("pass 2")).toBeVisible();
  await app.inspect("done");

  await app.showPanel("Changes");
  await expect(app.panel.locator(".line.new")).toHaveText([/const payable/, /payable >= FREE/, /return payable/]);
  await app.inspect("changes");
  expect(world.file("src/cart.js")).toContain("payable");
});

test("./dev demo's server plays the same, and says that the model is scripted", async ({ app, page }) => {
  const { child, url } = await launch(join(demo, "serve"), [binaries, "--port", "0"], { detached: true, stdio: ["ignore", "pipe", "ignore"] });
  try {
    await page.goto(url);
    await app.ready();
    await app.send("anything");
    await expect(app.rows.getByText("model is scripted")).toBeVisible();
    await app.press("Allow for this run");
    await expect(app.rows.getByText("Both tests pass.")).toBeVisible();
    await expect(app.rows.getByRole("img", { name: "failed" })).toHaveCount(1);
  } finally {
    await page.close();
    process.kill(-child.pid, "SIGINT");
    await end(child, "SIGINT");
  }
});

test("a reload and a second tab show the open card, and one edited answer settles it", async ({ app, context, page, world }) => {
  await world.play(on("task", bash("touch asked"), say("Finished.")));
  const run = await world.run("task", { mode: "edit" });
  await app.open(run);
  await expect(app.card).toBeVisible();
  await page.reload();
  const other = new App(await context.newPage(), world);
  await other.open(run);
  await expect(page).toHaveTitle("(1) task · Belay");
  await expect(app.sidebar.locator(".needs-you")).toContainText("task");

  await other.card.getByLabel("Command").fill("touch edited");
  await other.card.getByLabel("Command").press("Control+Enter");
  await expect(app.card).toBeHidden();
  await app.reaches("done");
  await app.rows.getByText("touch edited").click();
  await expect(app.rows.getByText("Claude asked for touch asked")).toBeVisible();
  await expect(page).toHaveTitle("task · Belay");
  expect([world.file("edited"), world.file("asked")]).toEqual(["", null]);
});

test("a run of the command line shows live, and can be stopped", async ({ app, world }) => {
  await world.play(on("from CI", say("word ".repeat(2000), { word_delay_ms: 50 })));
  await app.open("/");
  const finished = world.start("run", "from CI");
  await app.follow(/from CI/, app.sidebar);
  await expect(app.rows.locator(".draft")).toContainText("word word word");
  await app.press("Stop");
  await app.reaches("stopped");
  await expect(app.rows.locator(".row .reply")).toContainText("word word word");
  expect(await finished).toBe(1);
});

test.describe("without JavaScript", () => {
  test.use({ javaScriptEnabled: false });

  test("a run starts, its cards are answered, and its history and diff show", async ({ app, page, world }) => {
    await world.play(on("task", bash("touch denied"), bash("echo made > allowed"), say("Finished.")));
    const reloadUntil = (locator) =>
      expect(async () => {
        await page.reload();
        await expect(locator).toBeVisible({ timeout: 1 });
      }).toPass();
    await page.goto(world.url("/"));
    await page.getByLabel("Level").selectOption("edit");
    await app.prompt.fill("task");
    await app.press("Send");
    await reloadUntil(app.card);
    await app.press("Deny");
    await reloadUntil(app.card);
    await app.press("Allow");
    await reloadUntil(page.locator(".turn-end"));

    await expect(app.panel.locator(".line.new code")).toHaveText("made");
    await expect(app.sidebar.getByRole("link", { name: /task/ })).toBeVisible();
    expect(world.file("denied")).toBeNull();
  });
});

test("with no claude or no login the page says what to do", async ({ app, page, world }) => {
  for (const [change, advice] of [[{ ANTHROPIC_API_KEY: "" }, "log in"], [{ BELAY_CLAUDE: "/no/claude" }, "set it to the path"]]) {
    await page.goto("about:blank");
    await end(world.server.child);
    Object.assign(world.env, change);
    await world.serve();
    await app.open("/");
    await expect(page.getByRole("alert")).toContainText(advice, { ignoreCase: true });
  }
  await app.inspect("no-claude");
});

test.describe("refusals", () => {
  test.use({ expectedErrors: /40[14]/ });

  test("a page is behind the token and a strict policy, and a missing one says so", async ({ app, page, world }) => {
    expect((await page.goto(world.origin)).status()).toBe(401);
    await app.inspect("signed-out");
    await page.getByLabel("Token").fill(world.token);
    await app.press("Sign in");
    await app.ready();
    expect(page.url()).toBe(`${world.origin}/`);

    const missing = await page.goto(`${world.origin}/run/abc`);
    expect(missing.status()).toBe(404);
    expect(missing.headers()["content-security-policy"]).toMatch(/^default-src 'none'; (?!.*('unsafe-|http|\*))/);
    await expect(page.getByRole("alert")).toContainText("There is no run");
  });
});
