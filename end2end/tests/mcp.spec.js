// MCP, as the protocol's own client sees it. That client also checks each result against the tool's schema.
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { binaries } from "../world.js";
import { expect, on, say, test, write } from "./fixtures.js";

const signed = (token) => ({ requestInit: { headers: { authorization: `Bearer ${token}` } } });
const http = (world, token = world.token) => new StreamableHTTPClientTransport(new URL("/api/mcp/control", world.origin), signed(token));
const sse = (world, token = world.token) => new SSEClientTransport(new URL("/api/mcp/sse", world.origin), signed(token));
const stdio = (world, cwd = world.workspace) => new StdioClientTransport({ command: join(binaries, "belay"), args: ["mcp"], cwd, env: world.env });

async function connect(transport) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  const call = async (name, input) => {
    const result = await client.callTool({ name: `coder_${name}`, arguments: input });
    if (result.isError) throw new Error(result.content[0].text);
    return result.structuredContent;
  };
  return { client, call };
}

for (const [name, transport] of Object.entries({ http, sse, stdio })) {
  test(`every tool works over ${name}`, async ({ world }) => {
    await world.play(on("greet", write("hello.txt", "hi\n"), say("Greeted.")), on("wait", say("Late.", { delay_ms: 600_000 })));
    const { client, call } = await connect(transport(world));
    const tools = ["diff", "history", "message", "run", "status", "stop", "timeline"];
    expect((await client.listTools()).tools.map((tool) => tool.name)).toEqual(tools.map((tool) => `coder_${tool}`));

    const { id: run_id, status } = await call("run", { prompt: "greet", cwd: world.workspace, mode: "edit" });
    expect(status).toBe("running");
    expect(await call("status", { run_id, wait_secs: 50 })).toMatchObject({ status: "done", result: "Greeted." });
    expect((await call("timeline", { run_id })).rows).toContainEqual(expect.objectContaining({ tool: "Write", outcome: "ok" }));
    expect((await call("diff", { run_id })).patch).toContain("+hi");
    expect(await call("history", {})).toMatchObject({ runs: [{ id: run_id }], workspaces: [world.workspace] });

    await call("message", { run_id, text: "wait" });
    expect((await call("status", { run_id, wait_secs: 1 })).status).toBe("running");
    const waiting = call("status", { run_id, wait_secs: 50 });
    await call("stop", { run_id });
    expect((await waiting).status).toBe("stopped");
    await expect(call("run", { prompt: "greet", cwd: "/" })).rejects.toThrow("open workspace");
    await client.close();
  });
}

test("a wrong token opens neither HTTP transport", async ({ world }) => {
  await expect(connect(http(world, "wrong"))).rejects.toMatchObject({ code: 401 });
  await expect(connect(sse(world, "wrong"))).rejects.toMatchObject({ code: 401 });
});

test("stdio may work where it started, unless that is the home folder", async ({ world }) => {
  world.put("../other/a.txt", "a");
  const other = join(world.home, "other");
  for (const [cwd, workspaces] of [[other, [other, world.workspace]], [world.home, [world.workspace]]]) {
    const { client, call } = await connect(stdio(world, cwd));
    expect((await call("history", {})).workspaces).toEqual(workspaces);
    await client.close();
  }
});
