import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { KEY_VARIABLES } from "../../src/llm/keys.js";
import { catalogueModels } from "../../src/llm/providers/catalogue.js";

test("every model that the source, the docs and the examples name is in the catalogue", () => {
  const pattern = `\\b(${[...KEY_VARIABLES.keys()].join("|")}):[a-z][A-Za-z0-9./-]*[a-z0-9]`;
  const places = ["src", "docs", "examples", "scripts", "schemas", "README.md"];
  const named = new Set(
    execFileSync("grep", ["-rohIE", "--exclude-dir=fixtures", pattern, ...places], { encoding: "utf8" })
      .trim()
      .split("\n"),
  );
  const isListed = (ref: string) => catalogueModels(ref.split(":")[0] ?? "").some(({ id }) => id === ref.split(":")[1]);
  expect(named.size).toBeGreaterThanOrEqual(8);
  expect([...named].filter((ref) => !isListed(ref))).toEqual([]);
});
