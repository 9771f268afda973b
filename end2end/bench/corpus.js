// Writes a seeded history in claude's transcript format: many small sessions, and one big one.
import { appendFileSync, mkdirSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const WORDS = `account batch buffer cache cart client column config cursor error event field filter folder handler header
  index invoice ledger limit lock message module order packet parser payload price query queue record report request
  result route schema server socket stream table token worker`.split(/\s+/);
const PROJECTS = 10;
const HOUR = 3_600_000;
const START = Date.UTC(2026, 0, 1);

/** Each occurs once, in the big session: in its title, in a reply and a tool's output near its middle, and at its end. */
export const marks = { title: "Longhaul", reply: "quinceheron", output: "basaltnewt", last: "saffronotter" };

/** Numbers from 0 to 1, from a linear congruential generator. */
function seeded(state) {
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

class Transcript {
  constructor(random, cwd, time) {
    Object.assign(this, { random, cwd, time, lines: [], parent: null });
    this.id = this.uuid();
  }

  below = (limit) => Math.floor(this.random() * limit);
  word = () => WORDS[this.below(WORDS.length)];
  words = (count) => Array.from({ length: count }, this.word).join(" ");
  hex = (pattern) => pattern.replaceAll("x", () => this.below(16).toString(16));
  uuid = () => this.hex("xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx");
  key = (kind) => `${kind}_${this.hex("x".repeat(24))}`;

  code(bytes) {
    let text = "";
    while (text.length < bytes) text += `    let ${this.word()}_${this.below(1000)} = ${this.word()}.${this.word()}(${this.below(10_000)})?;\n`;
    return text.trimEnd();
  }

  entry(message, more) {
    this.time += 200 + this.below(3800);
    const place = { parentUuid: this.parent, isSidechain: false, userType: "external", entrypoint: "cli", cwd: this.cwd };
    const [uuid, timestamp] = [this.uuid(), new Date(this.time).toISOString()];
    const session = { sessionId: this.id, version: "2.1.358", gitBranch: "main" };
    this.lines.push(JSON.stringify({ ...place, ...session, type: message.role, message, uuid, timestamp, ...more }));
    this.parent = uuid;
  }

  assistant(block) {
    const cache = { cache_creation_input_tokens: this.below(2000), cache_read_input_tokens: this.below(90_000) };
    const usage = { input_tokens: this.below(50), output_tokens: this.below(600), ...cache, service_tier: "standard" };
    const stop = { stop_reason: block.type === "text" ? "end_turn" : "tool_use", stop_sequence: null };
    const message = { id: this.key("msg"), type: "message", role: "assistant", model: "claude-sonnet-4-5-20250929" };
    this.entry({ ...message, content: [block], ...stop, usage }, { requestId: this.key("req") });
  }

  /** Each tool returns its input, what the model is shown, and what the CLI keeps beside that. */
  Read(file_path, content) {
    const lines = content.split("\n");
    const file = { filePath: file_path, content, numLines: lines.length, startLine: 1, totalLines: lines.length };
    return [{ file_path }, lines.map((line, index) => `${index + 1}\t${line}`).join("\n"), { type: "text", file }];
  }

  Bash(_, stdout) {
    return [{ command: `cargo test ${this.word()}`, description: "Run the tests" }, stdout, { stdout, stderr: "", interrupted: false, isImage: false }];
  }

  Edit(filePath, originalFile) {
    const [oldString, newString] = [originalFile.split("\n")[0], this.code(1)];
    const structuredPatch = [{ oldStart: 1, oldLines: 1, newStart: 1, newLines: 1, lines: [`-${oldString}`, `+${newString}`] }];
    const kept = { filePath, oldString, newString, originalFile, structuredPatch, userModified: false, replaceAll: false };
    const input = { file_path: filePath, old_string: oldString, new_string: newString, replace_all: false };
    return [input, `The file ${filePath} has been updated successfully.`, kept];
  }

  step(bytes, mark) {
    const [name, id] = [mark ? "Bash" : ["Read", "Read", "Bash", "Edit"][this.below(4)], this.key("toolu")];
    const body = this.code(bytes * (0.2 + 1.6 * this.random())) + (mark ? `\n${mark}` : "");
    const [input, content, toolUseResult] = this[name](join(this.cwd, "src", `${this.word()}.rs`), body);
    this.assistant({ type: "tool_use", id, name, input });
    this.entry({ role: "user", content: [{ tool_use_id: id, type: "tool_result", content }] }, { toolUseResult });
  }

  /** Ten entries: a prompt, four calls with their results, and a reply. */
  turn(bytes, { prompt = `Fix the ${this.words(10)}`, reply = "", output }) {
    this.entry({ role: "user", content: prompt });
    for (const mark of [output, null, null, null]) this.step(bytes, mark);
    const text = `Changed the **${this.words(2)}**. ${this.words(40)}.\n\n\`\`\`rust\n${this.code(150)}\n\`\`\`\n\nDone. ${reply}`;
    this.assistant({ type: "text", text: text.trimEnd() });
  }

  /** Returns the file's size. */
  save(config, title) {
    const folder = join(config, "projects", this.cwd.replace(/[^A-Za-z0-9]/g, "-"));
    const file = join(folder, `${this.id}.jsonl`);
    mkdirSync(folder, { recursive: true });
    mkdirSync(this.cwd, { recursive: true });
    // The whole may be longer than a string can be.
    while (this.lines.length > 0) appendFileSync(file, `${this.lines.splice(0, 10_000).join("\n")}\n`);
    utimesSync(file, new Date(this.time), new Date(this.time));
    // CloudCLI takes its titles from here.
    const prompt = { display: title, pastedContents: {}, timestamp: this.time, project: this.cwd, sessionId: this.id };
    writeFileSync(join(config, "history.jsonl"), `${JSON.stringify(prompt)}\n`, { flag: "a" });
    return statSync(file).size;
  }
}

/** Writes `folder/config`, which is a `claude` config folder, and the projects' folders beside it. */
export function writeCorpus(folder, { sessions = 500, entries = 20_000, stepBytes = 2300 } = {}) {
  const [random, config, turns] = [seeded(1), join(folder, "config"), entries / 10];
  const begin = (index) => new Transcript(random, join(folder, `project${index % PROJECTS}`), START + index * HOUR);
  let bytes = 0;
  for (let index = 0; index < sessions; index++) {
    const small = begin(index);
    const prompt = `Task ${index} ${small.words(6)}`;
    small.turn(1000, { prompt });
    for (let more = 1 + small.below(5); more > 0; more--) small.turn(1000, {});
    bytes += small.save(config, prompt);
  }
  const [big, prompt] = [begin(sessions), `${marks.title} refactor`];
  const marked = { 0: { prompt }, [turns * 0.5]: { reply: marks.reply }, [turns * 0.6]: { output: marks.output }, [turns - 1]: { reply: marks.last } };
  for (let turn = 0; turn < turns; turn++) big.turn(stepBytes, marked[turn] ?? {});
  const bigBytes = big.save(config, prompt);
  return { config, sessions: sessions + 1, bytes: bytes + bigBytes, big: { id: big.id, cwd: big.cwd, entries, bytes: bigBytes } };
}

/** Writes one session to the `config` folder, whose only step prints `bytes` and then `marks.output`. */
export function writeLongOutput(config, cwd, bytes) {
  const session = new Transcript(seeded(2), cwd, START);
  const id = session.key("toolu");
  session.entry({ role: "user", content: "Run the tests" });
  session.assistant({ type: "tool_use", id, name: "Bash", input: { command: "cargo test" } });
  session.entry({ role: "user", content: [{ tool_use_id: id, type: "tool_result", content: `${session.code(bytes)}\n${marks.output}` }] });
  session.assistant({ type: "text", text: marks.last });
  session.save(config, "Run the tests");
  return session.id;
}
