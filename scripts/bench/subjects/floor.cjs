// The least that Node can do for a task: the same requests through node:http, and the file.
const { writeFileSync } = require("node:fs");
const { request } = require("node:http");

const [baseUrl, prompt] = process.argv.slice(2);
const messages = [{ role: "user", content: prompt }];

function turn() {
  const options = { method: "POST", headers: { "content-type": "application/json" } };
  request(`${baseUrl}/chat/completions`, options, (response) => {
    let text = "";
    response.on("data", (bytes) => (text += bytes)).on("end", () => act(text));
  }).end(JSON.stringify({ model: "coder", stream: true, messages }));
}

function act(text) {
  const events = text.split("\n\n").filter((line) => line.startsWith("data: {"));
  const parts = events.flatMap((line) => JSON.parse(line.slice(6)).choices[0]?.delta.tool_calls ?? []);
  if (parts.length === 0) return;
  const [{ id }] = parts;
  const args = parts.map((part) => part.function.arguments).join("");
  const { path, content } = JSON.parse(args);
  writeFileSync(path, content);
  messages.push(
    { role: "assistant", tool_calls: [{ id, type: "function", function: { name: "write", arguments: args } }] },
    { role: "tool", tool_call_id: id, content: `Wrote ${path}.` },
  );
  turn();
}

turn();
