import { existsSync, lstatSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import ignore, { type Ignore } from "ignore";
import { timeLimited } from "../../files/pattern.js";
import type { WalkFilter } from "../../files/walk.js";
import { isInside } from "./confine.js";

const LARGEST_RULES_FILE = 2 ** 20;

/** One file's rules, which apply below `folder`. */
interface Layer {
  folder: string;
  rules: Ignore;
}

/** Obeys the ignore files in, above and below `start`, and admits only what `shows` allows. */
export function ignoreFilter(start: string, cwd: string, shows: (path: string) => boolean): WalkFilter {
  const filterFor = (inherited: Layer[], folder: string): WalkFilter => {
    // Rules that ignore this folder were overruled, by deeper ones or by asking for it. They would hide all of it.
    const standing =
      inherited.length === 0
        ? []
        : timeLimited(() => inherited.filter((layer) => !isIgnored([layer], `${folder}/`)), "An ignore rule");
    const layers = [...layersOf(folder), ...standing];
    return {
      admits: ({ path, kind }) => shows(path) && !isIgnored(layers, kind === "folder" ? `${path}/` : path),
      enter: (child) => filterFor(layers, child),
    };
  };
  return filterFor(foldersAbove(start, cwd).flatMap(layersOf), start);
}

/** The deepest file with a rule for the path decides. */
function isIgnored(layers: Layer[], path: string): boolean {
  for (const { folder, rules } of layers) {
    const { ignored, unignored } = rules.test(path.slice(folder === "/" ? 1 : folder.length + 1));
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** Nearest first: up to the repository's root, or outside a repository up to the working folder. */
function foldersAbove(start: string, cwd: string): string[] {
  const above: string[] = [];
  for (let folder = start; !existsSync(join(folder, ".git")); above.push(folder)) {
    if (folder === "/") return above.filter((candidate) => isInside(candidate, cwd));
    folder = dirname(folder);
  }
  return above;
}

function layersOf(folder: string): Layer[] {
  return [".gitignore", ".git/info/exclude"].flatMap((name) => {
    const text = readRules(join(folder, name));
    return text ? { folder, rules: ignore({ ignorecase: false, allowRelativePaths: true }).add(text) } : [];
  });
}

/** Like git, this passes over a rules file that is a link or cannot be read. */
function readRules(path: string): string | undefined {
  try {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    return stats?.isFile() && stats.size <= LARGEST_RULES_FILE ? readFileSync(path, "utf8") : undefined;
  } catch {
    return undefined;
  }
}
