import { bash, expect, on, say, test, write } from "./fixtures.js";

const numbered = (change = {}) => Array.from({ length: 30 }, (_, index) => `${change[index + 1] ?? `let value${index + 1} = 0;`}\n`).join("");

async function reviewed(app, world) {
  world.put("main.rs", numbered());
  world.put("old-name.txt", "kept as it is\n");
  world.put("tool.sh", "true\n");
  world.sh("git add . && git commit -qm more");
  const first = bash("sed 's/value2 = 0/value2 = 22/' main.rs > new && mv new main.rs");
  const second = bash("sed 's/value28 = 0/value28 = 88/' main.rs > new && mv new main.rs");
  const others = bash("mv old-name.txt new-name.txt; chmod +x tool.sh; head -c 9 /dev/zero > blob.bin");
  await world.play(on("first task", first, say("One.")), on("second task", second, others, say("Two.")));
  const run = await world.run("first task");
  await world.api(`${run}/message`, { text: "second task", when: "queue" });
  await app.open(run);
  await expect(app.rows.locator(".turn-end")).toHaveCount(2);
  await app.reaches("done");
  await app.showPanel("Changes");
  await expect(app.panel.locator(".file")).toHaveCount(4);
}

test("the diff by run, turn and step, and from a line to its prompt @phone", async ({ app, page, world }) => {
  await reviewed(app, world);
  await expect(app.panel.locator(".line.new mark")).toHaveText(["22", "88"]);
  await expect(app.panel).toContainText(/A binary file.*from old-name.txt.*mode 100644 → 100755/s);
  await app.inspect("diff");
  await app.follow("Side by side");
  await expect(app.panel.locator(".split .line.old + .line.new")).toHaveCount(2);
  await app.inspect("split");

  await app.panel.locator(".line.new").last().hover();
  await app.follow("step 2");
  await expect(app.panel.locator(".origin")).toContainText(/Step 2.*second task/s);
  await expect(app.panel.locator(".line.new mark")).toHaveText(["88"]);
  await app.inspect("step");
  await app.follow("Close the panel");
  await page.getByRole("link", { name: "This turn's changes" }).first().click();
  await expect(app.panel.locator(".line.new mark")).toHaveText(["22"]);
});

test("comments go as one follow-up, with their code", async ({ app, page, world }) => {
  await reviewed(app, world);
  const comment = page.getByRole("textbox", { name: "Comment" });
  await app.panel.locator(".line.new .n").first().click();
  await app.panel.locator(".n[data-line='4']").click({ modifiers: ["Shift"] });
  await comment.fill("Why 22?");
  await comment.press("Enter");
  await app.panel.getByRole("button", { name: "Comment", exact: true }).last().click();
  await comment.fill("Name this.");
  await app.inspect("review");
  await app.press("Add comment");
  await page.reload();
  await app.ready();
  await app.press("Send 2 comments");
  await expect(app.rows.locator(".prompt")).toHaveCount(3);
  await expect.poll(() => world.heard()).toContain("main.rs:2-4\\n```diff\\n+let value2 = 22;\\n let value3 = 0;\\n let value4 = 0;\\n```\\nWhy 22?");
  expect(await world.heard()).toMatch(/main.rs:28.*-let value28 = 0;.*Name this/);
});

test("a hunk and a file are reverted, and chosen files are committed", async ({ app, page, world }) => {
  await reviewed(app, world);
  await app.panel.getByRole("button", { name: "Revert", exact: true }).first().click();
  await expect(app.panel.locator(".line.new mark")).toHaveText(["88"]);
  expect(world.file("main.rs")).toBe(numbered({ 28: "let value28 = 88;" }));
  await app.press("Revert blob.bin");
  await expect(app.panel.locator(".file")).toHaveCount(3);

  // Undoing the first revert leaves the second.
  await app.follow("Undo", app.rows.locator(".rewound").first());
  await app.inspect("undo-revert");
  await app.press("Undo");
  await expect(app.panel.locator(".line.new mark")).toHaveCount(2);
  expect(world.file("blob.bin")).toBeNull();
  await expect(app.rows).toContainText("Undid step 4 in main.rs");
  await page.goBack();
  expect(page.url()).not.toContain("dialog");

  world.sh("echo mine > staged && git add staged");
  await app.follow("Commit…");
  await app.dialog.getByLabel("tool.sh").uncheck();
  await app.dialog.getByLabel("Commit message").fill("Set a value");
  await app.inspect("commit");
  await app.press("Commit");
  await expect(app.rows).toContainText("You committed");
  await expect(app.rows).toContainText(`${world.sh("git rev-parse HEAD").slice(0, 10)}: Set a value`);
  expect(world.sh("git log -1 --format=%s; git status --porcelain")).toBe("Set a value\nA  staged\n M tool.sh\n");
});

test("the rope rewinds to a step, says so first, and the rewind can be undone @phone", async ({ app, page, world }) => {
  await reviewed(app, world);
  await app.follow("Close the panel");
  await app.follow(/^Step 1:/, page.getByRole("navigation", { name: "The rope" }));
  await app.follow("Rewind to here…");
  await expect(app.dialog.locator(".paths li")).toHaveText([/main.rs/, /old-name/, /tool.sh/, /blob.bin/, /new-name/]);
  await app.inspect("rewind");
  await app.press("Rewind");
  await expect(app.rows).toContainText("Rewound to step 1");
  expect(world.sh("git status --porcelain")).toBe(" M main.rs\n");
  await app.inspect("rewound");

  await app.follow("Undo");
  await app.press("Rewind");
  await expect(app.rows).toContainText("Rewound to step 3");
  await expect(app.rows.locator(".forgotten .prompt")).toHaveCount(0);
  world.put("main.rs", numbered({ 2: "mine" }));
  await app.follow("marker");
  await expect(app.dialog).toContainText(/cannot be rewound.*main.rs/s);
  await page.keyboard.press("Escape");
  await expect(app.dialog).toBeHidden();
});

test("a page and the data that hydrates it come from one reading of the run", async ({ app, page, world }) => {
  await reviewed(app, world);
  const html = await (await page.request.get(page.url())).text();
  const readings = html.split("__RESOLVED_RESOURCES[");
  for (const part of ["The rope", "Revert blob.bin"]) expect(readings.slice(1).filter((it) => it.includes(part)), part).toHaveLength(1);
});

test("a long rope shows its newest end @phone", async ({ app, page, world }) => {
  await world.play(on("many", ...Array.from({ length: 20 }, (_, index) => write(`file${index}`, "x")), say("Done.")));
  await app.open(await world.run("many"));
  await app.reaches("done");
  await expect(page.locator(".knot")).toHaveCount(22);
  await expect(page.locator(".knot.now")).toBeInViewport();
  await app.inspect("long-rope");
});

test("a very large diff comes a page at a time", async ({ app, world }) => {
  await world.play(on("task", write("make", "mkdir many; for n in $(seq 2000); do echo $n > many/$n; done; seq 50000 > long"), bash("sh make"), say("Finished.")));
  await app.open(await world.run("task"));
  await expect(app.panel.locator(".toolbar")).toContainText("2002 files");
  await app.reaches("done");
  await expect(app.panel.locator(".file")).toHaveCount(200);
  const long = app.panel.locator(".file[data-path=long]");
  await long.locator("summary").click();
  await app.follow(/Show more \(49500 lines left/);
  await expect(long.locator(".line")).toHaveCount(1000);
  await app.follow("More files");
  await expect(long).toBeHidden();
});
