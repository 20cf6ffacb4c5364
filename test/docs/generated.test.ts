import { expect, test } from "vitest";
import { generatedFiles } from "../../scripts/docs/generate.mjs";
import { HEADLINES } from "../../src/domain/events/headlines.js";
import { textOf } from "./manual.js";

test("the reference and the JSON Schemas are current (`npm run docs` writes them)", async () => {
  for (const [path, text] of Object.entries(await generatedFiles())) expect(textOf(path), path).toBe(text);
});

// The generator reads the events from their source's text, so it could overlook one.
test("the reference lists every event", () => {
  const listed = [...textOf("docs/events.md").matchAll(/^- `([\w:]+)` \(\w/gm)].map(([, type]) => type);
  expect(listed.sort()).toEqual([...Object.keys(HEADLINES), "agent:activity", "orchestrator:tick"].sort());
});
