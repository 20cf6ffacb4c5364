import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

export interface Block {
  /** Relative to the repository. */
  page: string;
  line: number;
  language: string;
  code: string;
}

const FENCE = /^[ \t]*(`{3,}|~{3,})(.*)\n([\s\S]*?)^[ \t]*\1[ \t]*$/gm;

/** The languages that each test takes. Output and diagrams are not examples. */
export const LANGUAGES = {
  data: ["json", "jsonc", "yaml"],
  programs: ["js", "ts"],
  shell: ["sh"],
  shown: ["text", "mermaid"],
};

/** These are followed from top to bottom in one repository, and the output that they show is checked. */
export const WALKTHROUGH = ["docs/tutorial.md", "README.md"];

export const pages = [".", "docs", ...readdirSync(join(root, "examples")).map((name) => `examples/${name}`)].flatMap(
  (folder) => readdirSync(join(root, folder)).flatMap((name) => (name.endsWith(".md") ? join(folder, name) : [])),
);

export const blocks: Block[] = pages.flatMap((page) => {
  const text = textOf(page);
  return [...text.matchAll(FENCE)].map(({ 2: language, 3: code, index }) => ({
    page,
    line: text.slice(0, index).split("\n").length,
    language,
    code,
  }));
});

export function textOf(path: string): string {
  return readFileSync(join(root, path), "utf8");
}

export function proseOf(page: string): string {
  return textOf(page).replace(FENCE, "");
}

export function blocksIn(languages: string[], page?: string): Block[] {
  return blocks.filter((block) => languages.includes(block.language) && (!page || block.page === page));
}

export function pagesWith(languages: string[]): string[] {
  return [...new Set(blocksIn(languages).map(({ page }) => page))];
}
