import { end } from "../world.js";
import { bash, expect, on, say, test, tool, write } from "./fixtures.js";

test("each kind of row has a view that fits it @phone", async ({ app, page, world }) => {
  const markdown = "## Summary\n\n| Name | Size |\n|:--|--:|\n| a | 1 |\n\n- [x] done\n\n```rust\nlet x = 1;\n```";
  world.put("report", "printf '\\033[31mred\\033[0m\\n'; seq 2000");
  await world.play(
    on(
      "main task",
      { content: [{ thinking: "Private musing." }, { tool: "TaskCreate", input: { subject: "Survey the code", description: "d" } }] },
      tool("TaskCreate", { subject: "Write it up", description: "d" }),
      tool("TaskUpdate", { taskId: "1", status: "completed" }),
      bash("sh report"),
      tool("Bash", { command: "sleep 600", description: "Serve the site", run_in_background: true }),
      tool("Agent", { description: "Look around", prompt: "side job", run_in_background: false }),
      say(markdown),
    ),
    on("side job", write("found.txt", "found\n"), say("Found it.")),
  );
  await app.open(await world.run("main task"));
  await app.reaches("done");
  await expect(app.rows.locator(".t-keyword")).toHaveText("let");
  await expect(page.getByText("1 of 2 tasks done")).toBeVisible();
  await expect(page.locator(".dock .meters")).toContainText(/\$0\.0\d+ on your API key.*tokens.*% of context/);
  await app.press("Copy", app.rows.locator(".reply"));
  await app.prompt.press("Control+v");
  await expect(app.prompt).toHaveValue("let x = 1;");

  await app.rows.getByText("Look around").click();
  await app.rows.locator(".thread").getByText("found.txt").click();
  await expect(app.rows.locator(".thread .line.new")).toHaveText("found");
  await expect(app.rows.locator(".thread + .step-body")).toContainText("Its instructions");
  await expect(app.rows.getByText("Found it.")).toHaveCount(1);
  await expect(app.rows).toContainText(/Task\s*#1 completed/);
  await app.inspect("rows");
  await app.rows.getByText("sh report").click();
  await expect(app.rows.locator(".ansi-1")).toHaveText("red");
  await expect(app.rows.locator(".output").first()).not.toContainText("2000");
  await app.rows.getByRole("button", { name: /Show all/ }).click();
  await expect(app.rows.locator(".output").first()).toContainText("2000");

  await app.press("Stop", page.locator(".strip", { hasText: "Serve the site" }));
  await expect(page.getByText("In the background")).toBeHidden();
  await app.showPanel("Team");
  await expect(app.panel).toContainText(/Look around\s*1 step.*Survey the code/s);
  await app.inspect("team");
});

test("a background sub-agent's report shows once", async ({ app, world }) => {
  const agent = tool("Agent", { description: "Look around", prompt: "side job", run_in_background: true });
  await world.play(on("main task", agent, say("Waiting.")), on("side job", say("Found it.")));
  await app.open(await world.run("main task"));
  await expect.poll(async () => (await world.api("/run/last/timeline")).find((row) => row.step)?.output).toBe("Found it.");
  await expect(app.rows.locator(".step .good")).toBeVisible();
  await app.rows.getByText("Look around").click();
  await expect(app.rows.locator(".thread .reply")).toHaveText("Found it.");
  await expect(app.rows.locator(".thread + .step-body")).toContainText("Its instructions");
  await expect(app.rows.locator(".thread + .step-body")).not.toContainText("Found it.");
});

test("text from the model, a tool or a file name stays text", async ({ app, page, world }) => {
  const hostile = "</textarea></script><img src=x onerror=alert(1)>";
  const reply = `${hostile} [link](javascript:alert(1)) ![image](http://192.0.2.1/x.png)`;
  await world.play(on("task", write("<img src=x>.md", hostile), bash(`echo '${hostile}' | sh -n`), say(reply)));
  await app.open(await world.run(`task ${hostile}`, { mode: "edit" }));
  await expect(app.card.getByLabel("Command")).toHaveValue(`echo '${hostile}' | sh -n`);
  await page.reload();
  await app.ready();
  await app.press("Allow");
  await app.reaches("done");
  await app.rows.getByText("echo").click();
  await expect(app.rows.locator(".reply")).toContainText(`${hostile} link image`);
  await expect(app.panel.locator(".file")).toContainText("<img src=x>.md");
  await expect(page.locator("main img, aside img, a[href^='javascript']")).toHaveCount(0);
  expect((await world.api("/run/last/timeline")).filter((row) => row.requested_input)).toEqual([]);
});

test("a long run keeps only a window of rows, and follows the end until the user scrolls up", async ({ app, page, world }) => {
  const many = (name, count, more) => ({ content: Array.from({ length: count }, (_, index) => ({ text: `${name} ${index}.` })), ...more });
  await world.play(on("long", many("old", 400)), on("more", many("new", 30, { word_delay_ms: 20 })));
  await app.open(await world.run("long"));
  await app.reaches("done");
  await expect(app.rows.getByText("old 399.")).toBeInViewport();
  await expect(async () => {
    await app.rows.evaluate((element) => element.scrollBy(0, -1500));
    await expect(app.rows.getByText("old 0.")).toBeInViewport({ timeout: 100 });
  }).toPass({ intervals: [50] });
  expect(await app.rows.locator(".row").count()).toBeLessThanOrEqual(150);

  await world.api("/run/last/message", { text: "more" });
  await expect(page.locator(".dock .meters")).toContainText("2.2k tokens");
  await app.reaches("done");
  await expect(app.rows.getByText("old 0.")).toBeInViewport();
  await app.follow("Latest");
  await expect(app.rows.getByText("new 29.")).toBeInViewport();
});

test.describe("a lost connection", () => {
  test.use({ expectedErrors: /WebSocket|ERR_CONNECTION/ });

  test("in mid-reply, every row comes once and in order", async ({ app, page, world }) => {
    const texts = Array.from({ length: 40 }, (_, index) => `part ${index} of the reply`);
    await world.play(on("task", { content: texts.map((text) => ({ text })), word_delay_ms: 30 }));
    const sockets = [];
    await page.routeWebSocket(/live/, (socket) => sockets.push(socket) && socket.connectToServer());
    await app.open("/");
    await app.send("task");
    await expect(app.rows.getByText(texts[3])).toBeVisible();
    await sockets[0].close();
    await expect(page.getByText("Reconnecting")).toBeVisible();
    await app.reaches("done");
    await expect(app.rows.locator(".reply")).toHaveText(texts);
  });

  test("after the server is killed, the page says so, the card closes and a message resumes", async ({ app, page, world }) => {
    await world.play(on("task", bash("touch never")), on("carry on", say("Resumed.")));
    await app.open(await world.run("task", { mode: "edit" }));
    await expect(app.card).toBeVisible();
    await end(world.server.child, "SIGKILL");
    await expect(page.getByText("Reconnecting")).toBeVisible();
    await app.inspect("offline");
    await world.serve();
    await app.reaches("interrupted");
    await expect(app.card).toBeHidden();
    await app.send("carry on");
    await expect(app.rows.locator(".reply")).toHaveText(["Resumed."]);
    await expect(app.rows.locator(".prompt")).toHaveText(["task", "carry on"]);
  });
});

test("a notification comes when a card opens and when a run ends, once it is asked for @phone", async ({ app, page, world }) => {
  await page.addInitScript(() => {
    window.notified = [];
    window.Notification = class {
      static permission = "granted";
      static requestPermission = async () => "granted";
      constructor(title, { body }) {
        window.notified.push(`${title}: ${body}`);
      }
    };
  });
  await world.play(on("task", { ...bash("touch a"), delay_ms: 500 }, say("Finished.", { delay_ms: 500 })));
  await app.open("/settings");
  await page.getByLabel("Notify me").check();
  const run = await world.run("task", { mode: "edit" });
  await expect(page).toHaveTitle("(1) Settings · Belay");
  await world.api(`${run}/cards/${(await world.api(`${run}/cards`))[0].id}`, { decision: "allow" });
  await expect.poll(() => page.evaluate(() => window.notified)).toEqual(["Needs you: task", "Done: task"]);
});

test("over plain HTTP, nothing needs a secure context @phone", async ({ browserName, playwright, world }, info) => {
  world.put("../.senclaw/space-apps/claude-code/config.toml", '[server]\nhosts = ["belay.test"]');
  await end(world.server.child);
  await world.serve();
  await world.play(on("task", say("```\ncopied\n```")));
  const args = ["--host-resolver-rules=MAP belay.test 127.0.0.1", "--no-proxy-server"];
  const browser = await playwright[browserName].launch({ ...info.project.use.launchOptions, args });
  const page = await browser.newPage();
  await page.goto(world.url(await world.run("task")).replace("127.0.0.1", "belay.test"));
  expect(await page.evaluate(() => window.isSecureContext)).toBe(false);
  await expect(page.locator(".app.live .turn-end")).toBeVisible();
  await page.getByRole("button", { name: "Copy" }).click();
  await page.getByLabel("Prompt").press("Control+v");
  await expect(page.getByLabel("Prompt")).toHaveValue("copied");
  await browser.close();
});

test("it goes on following when the end shrinks and grows within one frame", async ({ app, page, world }) => {
  await world.play(on("task", say("line\n\n".repeat(60))));
  await app.open(await world.run("task"));
  await app.reaches("done");
  await expect(app.rows.locator(".turn-end")).toBeInViewport();
  await page.locator(".turn-end").evaluate(async (end) => {
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    end.hidden = true;
    // A layout in between moves the scroll position up.
    end.getBoundingClientRect();
    end.hidden = false;
    end.before(Object.assign(document.createElement("pre"), { textContent: "more\n".repeat(20) }));
    // The event for the previous frame's move to the end comes only now.
    end.closest(".conversation").dispatchEvent(new Event("scroll"));
  });
  await expect(app.rows.locator(".turn-end")).toBeInViewport();
  await expect(page.getByRole("link", { name: "Latest" })).toBeHidden();
});
