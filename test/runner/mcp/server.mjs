// An MCP server built on the SDK. Run as a program it speaks over stdio, and has a child that outlives its input.
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const say = (text) => ({ content: [{ type: "text", text }] });
const TOOLS = {
  echo: ({ text }) => say(text),
  env: () => say(JSON.stringify({ cwd: process.cwd(), ...process.env })),
  flood: () => say("x".repeat(1_000_000)),
  refuse: () => ({ ...say("No such row."), isError: true }),
  hang() {
    appendFileSync("calls", "hang\n");
    return new Promise(() => {});
  },
  die() {
    console.error("out of cheese");
    process.exit(3);
  },
  [`odd.name/${"n".repeat(80)}`]: () => say("odd"),
};

export function createServer() {
  const server = new Server({ name: "fixture", version: "1" }, { capabilities: { tools: {} } });
  const names = Object.keys(TOOLS);
  server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
    const at = Number(params?.cursor ?? 0);
    const inputSchema = { type: "object", properties: { text: { type: "string" } } };
    const tools = names.slice(at, at + 3).map((name) => ({ name, inputSchema }));
    return { tools, nextCursor: at + 3 < names.length ? String(at + 3) : undefined };
  });
  server.setRequestHandler(CallToolRequestSchema, ({ params }) => TOOLS[params.name](params.arguments));
  return server;
}

if (process.argv[2] === "stdio") {
  const child = spawn("sleep", ["300"], { stdio: "ignore", detached: true });
  appendFileSync("pids", `${process.pid}\n${child.pid}\n`);
  console.log("A banner that is not JSON");
  await createServer().connect(new StdioServerTransport());
}
