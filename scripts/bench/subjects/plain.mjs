// A task as a short script would do it with pi-agent-core, unbundled.
import { writeFileSync } from "node:fs";
import { Agent } from "@mariozechner/pi-agent-core";
import { Type } from "@mariozechner/pi-ai";

const [baseUrl, prompt] = process.argv.slice(2);
const model = {
  id: "coder",
  name: "coder",
  api: "openai-completions",
  provider: "local",
  baseUrl,
  reasoning: false,
  input: ["text"],
  cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
  contextWindow: 128_000,
  maxTokens: 8192,
};
const write = {
  name: "write",
  label: "write",
  description: "Write a file.",
  parameters: Type.Object({ path: Type.String(), content: Type.String() }),
  async execute(_id, { path, content }) {
    writeFileSync(path, content);
    return { content: [{ type: "text", text: `Wrote ${path}.` }], details: {} };
  },
};
const agent = new Agent({ initialState: { model, tools: [write] }, getApiKey: () => "none" });
await agent.prompt(prompt);
const { stopReason, errorMessage } = agent.state.messages.at(-1);
if (stopReason !== "stop") throw new Error(errorMessage);
