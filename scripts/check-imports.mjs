// Holds src/ to the Folders table of docs/architecture.md. Biome's noImportCycles refuses cycles between files' values.
import fs from "node:fs";
import { join, posix } from "node:path";
import { fileURLToPath } from "node:url";
import { root } from "./root.mjs";

const TABLE = "the Folders table of docs/architecture.md";
const PI = /^@mariozechner\//;
const DRIVERS = /^(pg|drizzle-orm|graphile-worker|@libsql\/client)(\/|$)/;
/** The drivers are optional, so these must load without them. */
const ENTRIES = ["index.ts", "server.ts", "client.ts", "bin.ts", "runner/main.ts"];

const STATIC = /^(?:(?:import|export)( type)? [\w$\s,{}*]+? from|import) "([^"]+)"/gm;
const DYNAMIC = /\bimport\(\s*["`]([^"`]+)["`]/g;

/** `sources` has the text of each file, by its path under src/. Returns what is wrong, a line for each. */
export function checkImports(architecture, sources) {
  const rules = readRules(architecture);
  const files = new Map([...sources].map(([path, text]) => [path, importsOf(path, text, sources)]));
  const problems = [...checkRules(rules, [...files.keys()]), ...checkDirections(rules, files), ...checkEntries(files)];
  return [...new Set(problems)];
}

/** A row's first cell names its folders and files, and its last what they import: a folder, or a part of one. */
function readRules(architecture) {
  const section = architecture.split(/^## /m).find((text) => text.startsWith("Folders\n")) ?? "";
  const namesIn = (cell) => [...cell.matchAll(/`([^`]+)`/g)].map(([, name]) => name);
  return (section.match(/^\| `.*/gm) ?? []).map((row) => {
    const [, owns, , imports] = row.split("|");
    const allowed = namesIn(imports);
    return {
      owns: namesIn(owns),
      allowed,
      isWiring: imports.trim() === "anything",
      typesOnly: namesIn(imports.split("types of")[1] ?? ""),
    };
  });
}

function importsOf(path, text, sources) {
  const found = [
    ...[...text.matchAll(STATIC)].map(([, type, name]) => ({ name, kind: type ? "type" : "static" })),
    ...[...text.matchAll(DYNAMIC)].map(([, name]) => ({ name, kind: "dynamic" })),
  ];
  return found.map((one) => {
    if (!one.name.startsWith(".")) return one;
    const file = posix.join(posix.dirname(path), one.name).replace(/\.js$/, ".ts");
    return { ...one, file: sources.has(`${file}x`) ? `${file}x` : file };
  });
}

/** Rows import only earlier rows, so folders can form no cycle. */
function* checkRules(rules, paths) {
  for (const [index, { owns, allowed }] of rules.entries()) {
    for (const name of owns.filter((name) => !paths.some((path) => isUnder(path, name)))) {
      yield `src/${name} is gone. Take it out of ${TABLE}.`;
    }
    for (const name of allowed.filter((name) => !ruleOf(rules.slice(0, index), name))) {
      yield `${owns[0]} may not import ${name}, which is in no earlier row of ${TABLE}. That order keeps out cycles.`;
    }
  }
}

function* checkDirections(rules, files) {
  for (const [path, imports] of files) {
    const rule = ruleOf(rules, path);
    if (!rule) yield `src/${path.replace(/\/.*/, "/")} has no rule. Give it a row in ${TABLE}.`;
    for (const { name, file, kind } of imports) {
      if (PI.test(name) && !isUnder(path, "llm")) yield `src/${path} imports ${name}. Reach pi through src/llm/.`;
      if (!rule || !file || rule.isWiring || isUnder(file, "domain") || ruleOf(rules, file) === rule) continue;
      const grant = rule.allowed.find((allowed) => isUnder(file, allowed));
      if (!grant)
        yield `src/${path} imports src/${file}. Move the code or, if the direction is right, add it to ${TABLE}.`;
      else if (kind !== "type" && rule.typesOnly.includes(grant)) {
        yield `src/${path} may take only types from src/${file}. Write \`import type\`.`;
      }
    }
  }
}

function* checkEntries(files) {
  for (const entry of ENTRIES) {
    if (!files.has(entry)) yield `The entry src/${entry} is gone. Update scripts/check-imports.mjs.`;
    const chains = new Map([[entry, entry]]);
    for (const [path, chain] of chains) {
      for (const { name, file } of files.get(path)?.filter(({ kind }) => kind === "static") ?? []) {
        if (DRIVERS.test(name)) yield `${chain} > ${name} loads an optional package. Load it through \`withDrivers\`.`;
        if (file && !chains.has(file)) chains.set(file, `${chain} > ${file}`);
      }
    }
  }
}

function ruleOf(rules, path) {
  return rules.find(({ owns }) => owns.some((name) => isUnder(path, name)));
}

function isUnder(path, name) {
  return `${path}/`.startsWith(name.replace(/\/?$/, "/"));
}

if (process.argv[1] && fs.realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  const read = (...parts) => fs.readFileSync(join(root, ...parts), "utf8");
  const paths = fs.readdirSync(join(root, "src"), { recursive: true }).filter((path) => /\.[cm]?[jt]sx?$/.test(path));
  const problems = checkImports(read("docs/architecture.md"), new Map(paths.map((path) => [path, read("src", path)])));
  for (const problem of problems) console.error(problem);
  process.exitCode = problems.length > 0 ? 1 : 0;
}
