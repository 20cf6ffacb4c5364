import type { ReadTool } from "../domain/ports/workspace.js";
import { inputSchemaOf } from "../lib/input-schema.js";
import { createRedactor } from "../lib/redact.js";
import { repositoryAround } from "./probe.js";
import { createTools } from "./tools/index.js";

/** The agents' own tools that change nothing, confined to `dir` and the repository that it is in. */
export function readTools(dir: string, projectDir: string, redact: string[]): ReadTool[] {
  const tools = createTools(["read", "glob", "grep", "ls"], {
    cwd: dir,
    projectDir,
    allowedPaths: [dir],
    repository: repositoryAround(dir),
    redactor: createRedactor(redact),
    onFile: () => {},
    // The rest is for commands, and none of these runs one.
    env: {},
    scopeDir: "",
    onOutput: () => {},
  });
  return tools.map(({ name, description, schema, run }) => ({
    name,
    description,
    parameters: inputSchemaOf(schema),
    run,
  }));
}
