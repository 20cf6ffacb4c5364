import type { ModelRequest, Reply } from "../support/model-server.js";

/** The repository that the README and the tutorial are followed in. */
export const BLOG = {
  "package.json": '{ "name": "blog", "type": "module", "scripts": { "test": "node --test" } }\n',
  "README.md": "# Blog\n",
};

const PLAN = {
  name: "slugify",
  expectations: [{ type: "test", command: "npm test" }],
  tasks: [
    {
      title: "Add slugify",
      description: "Write slugify(text) in src/slugify.js, and test it in test/slugify.test.js.",
      expectations: [{ type: "test", command: "npm test" }],
    },
  ],
};

const slugify = (first = "") =>
  `export const slugify = (text) => text${first}.toLowerCase().match(/[a-z0-9]+/g)?.join("-") ?? "";\n`;

const testOf = (text: string, slug: string) => `import assert from "node:assert";
import { slugify } from "../src/slugify.js";

assert.equal(slugify("${text}"), "${slug}");
`;

/** For each task's title, the files that its agent writes and its report. */
const WORK: Record<string, [Record<string, string>, string]> = {
  "Add slugify": [
    { "src/slugify.js": slugify(), "test/slugify.test.js": testOf("Hello, World!", "hello-world") },
    "Added slugify, with a test.",
  ],
  "Handle accents": [
    {
      "src/slugify.js": slugify('.normalize("NFD").replace(/\\p{M}/gu, "")'),
      "test/accents.test.js": testOf("Crème brûlée", "creme-brulee"),
    },
    "Accents are now removed, and a test covers that.",
  ],
  "Document slugify": [{ "docs/slugify.md": "`slugify(text)` makes a URL slug.\n" }, "Documented slugify."],
  "Start a changelog": [{ "CHANGELOG.md": "- `slugify` handles accents.\n" }, "Started the changelog."],
};

/** Plans and does the work that those pages ask for. An agent reads what it is about to replace. */
export function slugifying({ tools, turn, first }: ModelRequest): Reply {
  if (tools.includes("submit_mission")) return { calls: [{ name: "submit_mission", args: PLAN }] };
  const title = Object.keys(WORK).find((one) => first.split("\n")[0].includes(one));
  if (!title) throw new Error(`No work is scripted for: ${first.slice(0, 200)}`);
  const [files, report] = WORK[title];
  const calls = Object.entries(files).map(([path, content]) =>
    turn === 0 ? { name: "read", args: { path } } : { name: "write", args: { path, content } },
  );
  return turn < 2 ? { calls } : report;
}
