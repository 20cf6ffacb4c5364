import { execFile } from "node:child_process";
import { symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { bin } from "../../support/cli.js";
import { call } from "../../support/model-server.js";
import { scriptedProject } from "../../support/project.js";

const root = fileURLToPath(new URL("../../..", import.meta.url));

const example = `
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const client = new Client({ name: "example", version: "1" });
await client.connect(new StdioClientTransport({ command: "polpo", args: ["mcp"], env: process.env }));
const use = async (name, input) => (await client.callTool({ name, arguments: input })).structuredContent;

const task = {
  title: "greet",
  description: "Write hello.txt",
  expectations: [{ type: "file_exists", paths: ["hello.txt"] }],
};
let { lastEvent: after } = await use("status_show", {});
const { id } = await use("missions_execute", { definition: { name: "hello", tasks: [task] } });
while (!(await use("missions_show", { id })).endedAt) {
  const { items } = await use("events_list", { after, types: ["mission:*"], waitMs: 30_000 });
  after = items.at(-1)?.seq ?? after;
}
console.log((await use("missions_show", { id })).status);
await client.close();
`;

test("a program on the official SDK hands off a mission, and follows it to its end", async () => {
  const write = call("write", { path: "hello.txt", content: "hi" });
  const { dir } = await scriptedProject(({ turn }) => (turn === 0 ? write : "Wrote it."), {
    files: { "example.mjs": example },
  });
  symlinkSync(join(root, "node_modules"), join(dir, "node_modules"));
  symlinkSync(bin, join(dir, "polpo"));
  const env = { ...process.env, PATH: `${dir}${delimiter}${process.env.PATH}` };
  const { stdout } = await promisify(execFile)(process.execPath, ["example.mjs"], { cwd: dir, env });
  expect(stdout).toBe("completed\n");
});
