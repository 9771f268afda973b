import { bash, expect, on, say, test, tool, write } from "./fixtures.js";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

test("commands, paths, images, the level, the model and the effort @phone", async ({ app, page, world }) => {
  world.put("../.claude/commands/greet.md", "---\ndescription: Says hello\n---\nGreet $ARGUMENTS");
  world.put("src/deep/cart_total.js", "the cart's own words");
  await app.open("/");
  await app.prompt.pressSequentially("/gre");
  await expect(page.getByRole("option", { name: /greet.*Says hello/ })).toBeVisible();
  expect(await world.requests()).toEqual([]);
  await app.prompt.press("Tab");
  await app.prompt.pressSequentially("@crttl");
  await expect(page.getByRole("option", { name: "cart_total" })).toBeVisible();
  await app.inspect("completion");
  await app.prompt.press("Enter");
  await expect(app.prompt).toHaveValue("/greet @src/deep/cart_total.js ");

  await app.prompt.press("Shift+Tab");
  await expect(page.getByLabel("Level")).toHaveValue("locked");
  await page.getByLabel("Model").selectOption("sonnet");
  await page.getByLabel("Effort").selectOption("low");
  await app.prompt.evaluate((element, pixel) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([Uint8Array.from(atob(pixel), (char) => char.charCodeAt(0))], "a.png", { type: "image/png" }));
    element.dispatchEvent(new ClipboardEvent("paste", { clipboardData: transfer, bubbles: true, cancelable: true }));
    element.dispatchEvent(new DragEvent("drop", { dataTransfer: transfer, bubbles: true, cancelable: true }));
  }, PIXEL);
  await expect(page.getByAltText("Attached image")).toHaveCount(2);
  await app.press("Send");
  await app.reaches("done");

  const { body } = (await world.requests())[0];
  expect([body.model, body.output_config.effort]).toEqual([expect.stringContaining("sonnet"), "low"]);
  expect(await world.heard()).toMatch(/Greet @src/);
  expect(await world.heard()).toContain("the cart's own words");
  expect((await world.heard()).match(/"type":"image"/g)).toHaveLength(2);
  await expect(page.getByLabel("Level")).toHaveValue("locked");
  await page.getByLabel("Model").selectOption("opus");
  await app.send("again");
  await expect.poll(async () => (await world.requests()).at(-1).body.model).toContain("opus");
});

test("a queued message is kept on the server, can be edited, and waits for the turn @phone", async ({ app, page, world }) => {
  await world.play(on("task", bash("touch a"), bash("ls"), say("First turn.")), on("edited", say("Second turn.")));
  await app.open(await world.run("task", { mode: "edit" }));
  await expect(app.card).toBeVisible();
  await app.send("dropped", "Alt+Enter");
  await app.send("queued", "Alt+Enter");
  await page.reload();
  await app.ready();
  await page.getByLabel("Remove from the queue").first().click();
  await expect(page.getByLabel("Queued message")).toHaveCount(1);
  await expect(page.getByLabel("Queued message")).toHaveValue("queued");
  await page.getByLabel("Queued message").fill("entered");
  await page.getByLabel("Queued message").press("Enter");
  await expect(page.locator(".queued textarea")).toHaveText("entered");
  await page.getByLabel("Queued message").fill("edited");
  await app.prompt.click();
  await expect.poll(async () => (await world.api("/run/last")).queue[0].message.text).toBe("edited");
  await app.inspect("queue");
  await page.getByLabel("Level").selectOption("auto");
  await expect(app.rows.locator(".reply")).toHaveText(["First turn.", "Second turn."]);
});

test("a message that is queued when the run is stopped says when it will go", async ({ app, page, world }) => {
  await world.play(on("task", bash("touch a")), on("other", say("Other done.")), on("queued", say("Queued done.")));
  await app.open(await world.run("task", { mode: "edit" }));
  await expect(app.card).toBeVisible();
  await app.send("queued", "Alt+Enter");
  await expect(page.locator(".queued")).toContainText("Queued");
  await app.prompt.press("Escape");
  await expect(page.locator(".queued")).toContainText("After your next message");
  await app.inspect("queue-held");
  await app.send("other");
  await expect(app.rows.locator(".reply")).toHaveText(["Other done.", "Queued done."]);
});

test("Esc stops, Up recalls, and /compact and /clear work", async ({ app, world }) => {
  await world.play(on("slow", say("word ".repeat(3000), { word_delay_ms: 50 })), on("quick", say("Done.")));
  await app.open("/");
  await app.send("slow");
  await expect(app.rows.locator(".draft")).toContainText("word word");
  await app.prompt.press("Escape");
  await app.reaches("stopped");
  await app.send("quick");
  await app.reaches("done");
  for (const [key, text] of [["ArrowUp", "quick"], ["ArrowUp", "slow"], ["ArrowDown", "quick"], ["ArrowDown", ""]]) {
    await app.prompt.press(key);
    await expect(app.prompt).toHaveValue(text);
  }
  await app.send("/compact");
  await expect(app.rows).toContainText("was compacted");
  await app.reaches("done");
  await app.send("/clear");
  await expect(app.rows).toContainText("was cleared");
  await app.reaches("done");
  await app.send("fresh");
  await expect.poll(() => world.heard()).toContain("fresh");
  expect(await world.heard()).not.toContain("Done.");
});

test("an earlier prompt is edited and sent again", async ({ app, page, world }) => {
  await world.play(...["one", "two", "three"].map((name) => on(`make ${name}`, write(name, name), say(`Made ${name}.`))));
  await app.open(await world.run("make one"));
  await app.reaches("done");
  await app.send("make two");
  await expect(app.rows.locator(".turn-end")).toHaveCount(2);
  await app.reaches("done");
  await app.prompt.fill("unsent");
  await app.rows.getByLabel("Edit and send again").last().click();
  await expect(app.dialog.locator(".paths")).toHaveText("removetwo");
  await app.press("Rewind");
  await expect(app.prompt).toHaveValue("make two\n\nunsent");
  await app.send("make three");
  await expect(app.rows.locator(".turn-end")).toHaveCount(3);
  await expect(app.rows.locator(".forgotten .prompt")).toHaveText("make two");
  expect(world.sh("ls")).toBe("README.md\none\nthree\n");
  expect(await world.heard()).toContain("Made one.");
  expect(await world.heard()).not.toContain("make two");

  await app.reaches("done");
  expect(await world.api("/sessions")).toHaveLength(2);
  await app.open("/sessions");
  await expect(page.locator(".sessions .item")).toHaveCount(1);
});

test("Enter that confirms an input method's text sends nothing", async ({ app, page, world }) => {
  await world.play(on("task", write("a.txt", "a\n"), bash("touch b"), say("Finished.")));
  await app.open(await world.run("task", { mode: "edit" }));
  await app.panel.locator(".line.new .n").click();
  const reason = app.card.getByLabel("Or tell Claude");
  for (const field of [app.prompt, page.getByRole("textbox", { name: "Comment" }), reason]) {
    await field.fill("日本語");
    await app.confirmComposition(field);
    await expect(field).toHaveValue("日本語");
  }
  await reason.pressSequentially(" please");
  await reason.press("Enter");
  await app.reaches("done");
  await expect(app.rows.locator(".prompt")).toHaveCount(1);
  expect(await world.heard()).toContain("日本語 please");
  expect(world.file("b")).toBeNull();
});

test("edit, question and plan cards have forms of their own @phone", async ({ app, page, world }) => {
  const options = ["Tabs", "Spaces"].map((label) => ({ label, description: `Indent with ${label.toLowerCase()}`, preview: `if (ok) {\n${label === "Tabs" ? "\t" : "  "}run();\n}` }));
  const question = tool("AskUserQuestion", { questions: [{ question: "Which style?", header: "Style", multiSelect: false, options }] });
  await world.play(on("plan it", question, say("Thinking it over.")));
  await app.open(await world.run("plan it", { mode: "plan" }));
  await app.press("Answer");
  await expect(app.card.getByRole("alert")).toContainText("has no answer");
  await app.card.getByLabel("Spaces").check();
  await app.inspect("question");
  await app.press("Answer");
  await app.reaches("done");
  expect(await world.heard()).toMatch(/Which style\?.{1,8}Spaces/);

  const plan = (await world.heard()).match(/\/[\w/.-]+\/plans\/[\w-]+\.md/)[0];
  await world.play(on("go on", write(plan, "# Plan\n\n1. Add `notes.md`"), tool("ExitPlanMode", {}), write("notes.md", "Notes\n"), say("Finished.")));
  await app.send("go on");
  await expect(app.card.getByRole("listitem")).toHaveText("Add notes.md");
  await app.inspect("plan");
  await page.getByLabel("Level for the work").selectOption("review");
  await app.press("Carry it out");
  await expect(app.card.locator(".line.new")).toHaveText("Notes");
  await expect(page.getByLabel("Level", { exact: true })).toHaveValue("review");
  await app.inspect("edit-card");
  await app.press("Allow");
  await app.reaches("done");
  expect(world.file("notes.md")).toBe("Notes\n");
});

test("what is typed and chosen before the WASM loads stands", async ({ app, page, world }) => {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  await page.route("**/*.wasm", (route) => held.then(() => route.continue()));
  await page.goto(world.url("/"), { waitUntil: "commit" });
  await app.prompt.fill("early words");
  await page.getByLabel("Level").selectOption("review");
  release();
  await app.ready();
  await expect(page.getByText("Asks before everything")).toBeVisible();
  await app.press("Send");
  await app.reaches("done");
  expect(await world.api("/run/last")).toMatchObject({ title: "early words", mode: "review" });
});

test("Enter sends before the WASM has loaded, and Shift+Enter and an input method do not", async ({ app, page, world }) => {
  await page.route("**/*.wasm", () => {});
  await page.goto(world.url("/"), { waitUntil: "domcontentloaded" });
  await app.prompt.fill("first");
  await app.confirmComposition(app.prompt);
  await app.prompt.press("Shift+Enter");
  await app.prompt.pressSequentially("second\n");
  await expect(page.locator(".prompt p")).toHaveText("first\nsecond");
  expect(await world.api("/runs")).toHaveLength(1);
});

test("Ctrl+Enter in the empty composer allows the open card", async ({ app, world }) => {
  await world.play(on("task", bash("touch allowed"), say("Done.")));
  await app.open(await world.run("task", { mode: "edit" }));
  await expect(app.card).toBeVisible();
  await app.prompt.press("Control+Enter");
  await app.reaches("done");
  expect(world.file("allowed")).toBe("");
});

test("a level that the keys only pass through runs nothing", async ({ app, page, world }) => {
  await world.play(on("task", bash("touch ran"), say("Done.")));
  await page.clock.install();
  await app.open(await world.run("task", { mode: "edit" }));
  await expect(app.card).toBeVisible();
  await page.clock.pauseAt(Date.now() + 60_000);
  for (const level of ["auto", "locked", "plan"]) {
    await app.prompt.press("Shift+Tab");
    await expect(page.getByLabel("Level")).toHaveValue(level);
    await page.clock.runFor(400);
  }
  await page.clock.resume();
  await expect(app.rows.locator(".notice", { hasText: "The level is now" })).toHaveText(["The level is now plan."]);
  await expect(app.card).toBeVisible();
  expect(world.file("ran")).toBeNull();
});

test("a card takes no click in its first moment", async ({ app, page, world }) => {
  await world.play(on("task", bash("touch ran"), say("Done.")));
  await page.emulateMedia({ reducedMotion: "reduce" });
  await app.open("/");
  await page.getByLabel("Level").selectOption("edit");
  await page.evaluate(() => {
    const look = () => (window.atFirst ??= [...document.querySelectorAll(".card button")].map((it) => getComputedStyle(it).pointerEvents)[0]);
    new MutationObserver(look).observe(document.body, { childList: true, subtree: true });
  });
  await app.send("task");
  await app.press("Allow");
  await app.reaches("done");
  expect(await page.evaluate(() => window.atFirst)).toBe("none");
});
