import { expect, test } from "./fixtures.js";

const screen = (page) => page.locator(".xterm-rows");

async function enter(page, line) {
  await page.locator(".xterm").click();
  await page.keyboard.type(`${line}\n`);
}

test("a shell starts on first use, and a reload keeps its screen and types nothing @phone", async ({ app, page, world }) => {
  const shells = () => world.sh(`ps -o args= --ppid ${world.server.child.pid} || true`).split("\n").filter((line) => /^-?sh/.test(line));
  await app.open("/?panel=terminal");
  await expect(app.panel).toContainText("The gate and the timeline do not cover");
  expect(shells()).toEqual([]);
  await app.inspect("no-terminal");

  await app.press("Shell");
  await expect(screen(page)).toContainText(/[$#]/);
  await enter(page, "printf '\\033[38;2;250;150;90m%s\\033[0m\\n' \"in-$(basename $PWD)-[$ANTHROPIC_API_KEY]\"");
  await expect(screen(page).getByText("in-project-[]")).toHaveCSS("color", "rgb(250, 150, 90)");
  expect(shells()).toHaveLength(1);
  await app.inspect("terminal");
  await enter(page, "printf '\\033[c\\033[6n'; read reply; echo got-$?; cat > typed");
  await expect(screen(page)).toContainText(/\^\[\[\d+;\d+R/);
  await page.keyboard.press("Enter");
  await expect(screen(page)).toContainText("got-0");

  await page.reload();
  await expect(screen(page)).toContainText("got-0");
  await enter(page, "only this");
  await expect.poll(() => world.file("typed")).toBe("only this\n");
});

test("tabs, resizing, a flood of output, and interactive claude", async ({ app, page, world }) => {
  await app.open("/?panel=terminal");
  await app.press("Shell");
  const columns = async () => {
    world.sh("rm -f size");
    await enter(page, "stty size > size");
    await expect.poll(() => world.file("size")).toMatch(/\n/);
    return Number(world.file("size").split(" ")[1]);
  };
  await expect(screen(page)).toContainText(/[$#]/);
  const narrow = await columns();
  await page.getByRole("separator").press("ArrowLeft");
  await expect.poll(columns).toBeGreaterThan(narrow);
  await enter(page, "seq 200000; echo flood-$?");
  await expect(screen(page)).toContainText(/200000\s*flood-0/);

  // It greets from its own files, and needs no model for that.
  world.put("../.claude.json", JSON.stringify({ hasCompletedOnboarding: true }));
  await app.press("claude");
  await expect(screen(page)).toContainText(/trust|Claude Code|API key/i);
  await app.press("Close claude");
  await expect(screen(page)).toContainText("flood-0");
  await enter(page, "exit");
  await expect(app.panel.getByText("No terminal is open")).toBeVisible();
});
