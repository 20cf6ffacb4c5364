import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { failureCodeSchema } from "../../src/domain/tasks/task.js";
import { ERROR_CODES } from "../../src/lib/errors.js";
import { blocks, LANGUAGES, pages, proseOf, root, textOf } from "./manual.js";

test("every fenced block is of a kind that is tested, or is output or a diagram", () => {
  const known = Object.values(LANGUAGES).flat();
  expect(blocks.filter(({ language }) => !known.includes(language))).toEqual([]);
});

test("every relative link leads to a file, and every anchor to a heading", () => {
  const broken = pages.flatMap((page) =>
    linksOf(page)
      .filter(({ path, anchor }) => !existsSync(join(root, path)) || (anchor && !anchorsOf(path).includes(anchor)))
      .map(({ target }) => `${page}: ${target}`),
  );
  expect(broken).toEqual([]);
});

test("the README leads to every page", () => {
  const linked = linksOf("README.md").map(({ path }) => path);
  expect(pages.filter((page) => !page.endsWith("README.md") && !linked.includes(page))).toEqual([]);
});

test("every file and folder of the repository that a page names is there", () => {
  const named = /`((?:test|scripts)\/[\w./-]+(?:\/|\.test\.ts|\.mjs)|src\/\w+\/[\w./-]+)`/g;
  const missing = pages.flatMap((page) =>
    [...proseOf(page).matchAll(named)].flatMap(([, path]) => (existsSync(join(root, path)) ? [] : `${page}: ${path}`)),
  );
  expect(missing).toEqual([]);
});

test.each([
  ["docs/library.md", ERROR_CODES],
  ["docs/tasks.md", failureCodeSchema.options],
])("%s has the whole of its list", (page, names) => {
  expect(names.filter((name) => !new RegExp(`\`${name}[\`.]`).test(textOf(page)))).toEqual([]);
});

function linksOf(page: string) {
  const targets = [...proseOf(page).matchAll(/\]\(([^)\s]+)\)/g)].map(([, target]) => target);
  return targets
    .filter((target) => !/^[a-z]+:/.test(target))
    .map((target) => {
      const [file, anchor] = target.split("#");
      return { target, anchor, path: file ? join(dirname(page), file) : page };
    });
}

/** As repository hosts derive them from headings. */
function anchorsOf(page: string): string[] {
  return [...proseOf(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
}
