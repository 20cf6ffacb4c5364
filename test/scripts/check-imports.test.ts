import { expect, it } from "vitest";
import { checkImports } from "../../scripts/check-imports.mjs";

const TABLE = `## Folders

| \`domain/\` | rules | |
| \`llm/\` | pi | |
| \`stores/\` | state | |
| \`runner/\` | runs | \`llm\`, \`stores/runs\` |
| \`client.ts\` | calls | the types of \`runner\` |
| \`index.ts\`, \`server.ts\`, \`bin.ts\` | wiring | anything |
`;

const SOUND = {
  "domain/task.ts": "",
  "llm/gateway.ts": 'import { stream } from "@mariozechner/pi-ai";',
  "stores/runs/store.ts": 'import "../../domain/task.js";',
  "stores/sql.ts": 'import pg from "pg";',
  "runner/main.ts": 'import {\n  open,\n} from "../stores/runs/store.js";',
  "client.ts": 'import type { Run } from "./runner/main.js";',
  "index.ts": 'import type { Sql } from "./stores/sql.js";\nawait import("./stores/sql.js");',
  "server.ts": "",
  "bin.ts": "",
};

function check(changes: Record<string, string>, table = TABLE): string[] {
  return checkImports(table, new Map(Object.entries({ ...SOUND, ...changes })));
}

it("accepts what the table allows", () => {
  expect(check({})).toEqual([]);
});

it.each([
  ["domain/task.ts", 'import {\n  a,\n  b as c,\n} from "../llm/gateway.js";', "imports src/llm/gateway.ts"],
  ["domain/task.ts", 'import type { A } from "../llm/gateway.js";', "imports src/llm/gateway.ts"],
  ["domain/task.ts", 'export * as a from "../llm/gateway.js";', "imports src/llm/gateway.ts"],
  ["domain/task.ts", 'const a = () => import(\n  "../llm/gateway.js"\n);', "imports src/llm/gateway.ts"],
  ["runner/main.ts", 'import type { Sql } from "../stores/sql.js";', "imports src/stores/sql.ts"],
  ["client.ts", 'import { type Run } from "./runner/main.js";', "only types"],
  ["extra/one.ts", "", "src/extra/ has no rule"],
  ["index.ts", 'await import("@mariozechner/pi-ai/google");', "Reach pi through src/llm/"],
  ["index.ts", 'export { open } from "./stores/sql.js";', "index.ts > stores/sql.ts > pg"],
  ["stores/runs/store.ts", 'import "../sql.js";', "runner/main.ts > stores/runs/store.ts > stores/sql.ts > pg"],
])("refuses %s with %j", (path, text, complaint) => {
  expect(check({ [path]: text })).toEqual([expect.stringContaining(complaint)]);
});

it.each([
  ["allows a cycle", "| pi | |", "| pi | `runner` |", "llm/ may not import runner"],
  ["names a folder that is gone", "`llm/` |", "`llm/`, `old/` |", "src/old/ is gone"],
])("refuses a table that %s", (_, from, to, complaint) => {
  expect(check({}, TABLE.replace(from, to))).toEqual([expect.stringContaining(complaint)]);
});
