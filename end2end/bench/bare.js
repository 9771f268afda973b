// The floor: the least that a host of `claude` can do, which is to answer every hook with allow.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { bash, claude, on, say, World } from "../world.js";
import { askedAt } from "./scenes.js";
import { settle } from "./wait.js";

const DUPLEX = "-p --input-format=stream-json --output-format=stream-json --verbose --include-partial-messages --permission-prompt-tool=stdio";
const ALLOW = { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "allow" } };
const COMMANDS = 10;

class BareHost {
  static async start(world) {
    const host = new BareHost();
    host.child = spawn(claude, [...DUPLEX.split(" "), "--permission-mode=default"], { cwd: world.workspace, env: world.env, stdio: ["pipe", "pipe", "inherit"] });
    host.lines = createInterface({ input: host.child.stdout })[Symbol.asyncIterator]();
    const hooks = { PreToolUse: [{ hookCallbackIds: ["before"] }], PostToolUse: [{ hookCallbackIds: ["after"] }] };
    await host.tell({ type: "control_request", request_id: "1", request: { subtype: "initialize", hooks } }, "control_response");
    return host;
  }

  write(record) {
    this.child.stdin.write(`${JSON.stringify(record)}\n`);
  }

  /** Writes a record, and answers hooks until one of the `awaited` type comes. */
  async tell(record, awaited) {
    this.write(record);
    for (;;) {
      const { type, request, request_id } = JSON.parse((await this.lines.next()).value);
      if (type === awaited) return;
      if (type !== "control_request") continue;
      this.write({ type: "control_response", response: { subtype: "success", request_id, response: request.callback_id === "before" ? ALLOW : {} } });
    }
  }

  prompt(content) {
    return this.tell({ type: "user", message: { role: "user", content } }, "result");
  }

  async close() {
    this.child.stdin.end();
    await once(this.child, "exit");
  }
}

async function inWorld(scene) {
  const world = await World.create();
  return scene(world).finally(() => world.close());
}

/** From a prompt to the model's request, for a `claude` that has already started. */
export function warmPrompts() {
  return inWorld(async (world) => {
    const [host, figures] = [await BareHost.start(world), {}];
    for (const name of ["send", "followUp"]) {
      await settle();
      const [prompt, sent] = [`Measure ${name}`, Date.now()];
      await host.prompt(prompt);
      figures[name] = (await askedAt(world, prompt)) - sent;
    }
    await host.close();
    return figures;
  });
}

export const hosts = {
  async bare(world, prompt) {
    const host = await BareHost.start(world);
    await host.prompt(prompt);
    await host.close();
  },
  belay: (world, prompt) => world.start("run", "--mode", "auto", "--sandbox", "off", prompt),
};

/** A run of commands that each write a file, from the host's start to its exit, and from the first request to the last. */
export function commands(run) {
  return inWorld(async (world) => {
    const script = (name, count) => on(name, ...Array.from({ length: count }, (_, index) => bash(`echo ${index} > ${name}${index}.txt`)), say("Done."));
    await world.play(script("warm", 1), script("timed", COMMANDS));
    // A home's first run creates databases and settings.
    await run(world, "warm");
    const [earlier, began] = [(await world.requests()).length, performance.now()];
    await run(world, "timed");
    const [whole, requests] = [performance.now() - began, (await world.requests()).slice(earlier)];
    if (!world.file(`timed${COMMANDS - 1}.txt`)) throw new Error("the commands did not run");
    return { run: whole, steps: requests.at(-1).at_ms - requests[0].at_ms };
  });
}
