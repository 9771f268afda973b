import { bash, expect, on, say, test } from "./fixtures.js";

const editor = (page) => page.locator(".CodeMirror-code");

async function typeAtStart(page, text) {
  await editor(page).click();
  await page.keyboard.press("Control+Home");
  await page.keyboard.type(text);
}

test("the tree, search and the editor, whose save keeps the file's manner @phone", async ({ app, page, world }) => {
  world.put(".gitignore", "build\n");
  world.put("build/out.js", "const needle = 0;");
  world.put("src/cart.js", "\uFEFFconst a = 1;\r\nconst needle = 2;\r\n");
  world.sh("chmod 755 src/cart.js");
  await app.open("/");
  await app.follow("Files");
  await app.press("src");
  await expect(app.panel.locator(".entry .item")).toHaveText(["build", "src", "cart.js", ".gitignore", "README.md"]);
  await app.inspect("tree");
  await page.getByLabel("Search in files").fill("needle");
  await expect(app.panel.locator(".matches h2")).toHaveText(["src/cart.js"]);
  await app.inspect("search");
  await app.follow(/const needle/);
  await expect(page.locator(".CodeMirror-activeline .cm-keyword")).toHaveText("const");

  await page.keyboard.type("// why\n");
  await app.inspect("editor");
  await page.keyboard.press("Control+s");
  await expect(page.getByRole("button", { name: "Saved" })).toBeVisible();
  expect(world.file("src/cart.js")).toBe("\uFEFFconst a = 1;\r\n// why\r\nconst needle = 2;\r\n");
  expect(world.sh("ls -l src/cart.js")).toMatch(/^-rwxr-xr-x/);
  await page.keyboard.press("Control+f");
  await page.keyboard.type("needle\n");
  await expect(page.locator(".cm-searching")).toHaveText("needle");
});

test("the editor follows the agent, keeps unsaved edits, and asks before it overwrites", async ({ app, page, world }) => {
  await world.play(on("hello", say("Hello.")), on("append", bash("echo agent >> README.md"), say("Finished.")));
  await app.open(await world.run("hello"));
  await app.reaches("done");
  await page.keyboard.press("Control+p");
  await page.keyboard.type("rdme\n");
  await expect(editor(page)).toContainText("# Project");
  await app.send("append");
  await expect(editor(page)).toContainText("agent");
  await app.reaches("done");

  await typeAtStart(page, "mine ");
  await app.follow("Usage");
  await app.follow(/hello/, app.sidebar);
  await app.showPanel("Files");
  await expect(app.panel.locator(".entry", { hasText: "README.md" }).getByLabel("changed")).toBeVisible();
  await app.follow("README.md", app.panel.locator(".subtabs"));
  await expect(editor(page)).toContainText("mine # Project");
  world.put("README.md", "newer\n");
  await app.press("Save");
  await expect(page.getByText("changed on disk")).toBeVisible();
  expect(world.file("README.md")).toBe("newer\n");
  await app.inspect("stale");
  await app.press("Overwrite it");
  await expect.poll(() => world.file("README.md")).toBe("mine # Project\nagent\n");
});

test("files are created, renamed and deleted, and a binary one is not opened", async ({ app, page, world }) => {
  world.put("image.bin", Buffer.from([0xff, 0, 1]));
  await app.open("/?panel=files");
  await app.follow("New file or folder");
  await app.dialog.getByLabel("Path").fill("../outside");
  await app.press("Create");
  await expect(app.dialog).toContainText("outside the workspace");
  await app.dialog.getByLabel("Path").fill("notes.txt");
  await app.press("Create");
  await expect(page.getByRole("button", { name: "Saved" })).toBeVisible();
  await app.press("Close notes.txt");

  await app.follow("Rename or delete notes.txt");
  await app.dialog.getByLabel("Path").fill("docs/notes.txt");
  await app.press("Rename");
  await app.follow("Rename or delete docs");
  expect(world.file("docs/notes.txt")).toBe("");
  await app.follow("Delete…");
  await app.press("Delete");
  await expect(app.panel.locator(".entry .item")).toHaveText(["image.bin", "README.md"]);
  await app.follow("image.bin");
  await expect(app.panel.getByRole("alert")).toContainText("not UTF-8 text");
});
