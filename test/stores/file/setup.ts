import fs from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { Damage } from "../../../src/domain/ports/store.js";
import { openFileStore } from "../../../src/stores/file/store.js";
import { tempDir } from "../../support/temp.js";

export async function open(dir = tempDir()) {
  const damage: Damage[] = [];
  const store = await openFileStore(dir, { onDamage: (found) => damage.push(found) });
  onTestFinished(() => store.close());
  const seqs = async () => (await store.events({ after: 0, limit: 9999 })).map(({ seq }) => seq);
  return { dir, store, damage, seqs };
}

/** The folder as a kill at this moment would leave it. */
export function copyOf(dir: string): string {
  const copy = tempDir();
  fs.cpSync(dir, copy, { recursive: true });
  return copy;
}

export function edit(path: string, rewrite: (text: string) => string): string {
  const text = rewrite(fs.readFileSync(path, "utf8"));
  fs.writeFileSync(path, text);
  return text;
}

/** Every file's text, by its path under `dir`. */
export function filesIn(dir: string): Record<string, string> {
  const names = fs.readdirSync(dir, { recursive: true, encoding: "utf8" });
  const files = names.filter((name) => fs.statSync(join(dir, name)).isFile());
  return Object.fromEntries(files.map((name) => [name, fs.readFileSync(join(dir, name), "utf8")]));
}

export function failing(code: string): () => never {
  return () => {
    throw Object.assign(new Error(`${code}: injected`), { code });
  };
}
