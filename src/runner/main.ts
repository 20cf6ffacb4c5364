// The entry of a runner process: it waits for one assignment, works on that run, and exits.
import fs from "node:fs";
import { setFlagsFromString } from "node:v8";
import { createRedactor } from "../domain/redact.js";
import { type Assignment, assignmentSchema } from "./assignment.js";
import { serveRun } from "./serve.js";

// `fetch` parses HTTP in WebAssembly, and optimising that would cost more than a runner's few requests can save.
for (const flag of ["--no-wasm-tier-up", "--no-wasm-dynamic-tiering"]) setFlagsFromString(flag);

const pause = new AbortController();
const assignment = await readAssignment();
if (!assignment) process.exit(0);

// From before the claim on, so that no signal can end a claimed run without a result.
for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => pause.abort());

const { apiKey, redact } = assignment.secrets;
const redactor = createRedactor(apiKey ? [apiKey, ...redact] : redact);
process.on("uncaughtException", crash);
for (const [name, value] of Object.entries(assignment.env)) if (value !== undefined) process.env[name] = value;

await serveRun(assignment, redactor, pause.signal).catch(crash);
// An idle connection to the provider would keep the process alive.
process.exit(0);

/** Undefined if the launcher went away before it had sent a whole line. */
async function readAssignment(): Promise<Assignment | undefined> {
  let text = "";
  for await (const chunk of process.stdin.setEncoding("utf8")) {
    text += chunk;
    if (!text.endsWith("\n")) continue;
    try {
      return assignmentSchema.parse(JSON.parse(text));
    } catch {
      // The parser's own message could quote a secret.
      throw new Error("The runner cannot read its assignment. Restart the supervisor if the package was upgraded.");
    }
  }
  return undefined;
}

function crash(error: unknown): never {
  try {
    fs.writeSync(2, `${redactor.text((error instanceof Error && error.stack) || String(error))}\n`);
  } finally {
    process.exit(1);
  }
}
