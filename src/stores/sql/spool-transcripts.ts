import fs from "node:fs";
import { dirname, join } from "node:path";
import type { Damage } from "../../domain/ports/store.js";
import { damagedPath, ensureDir, setAside, TEMP_SUFFIX, writeFileAtomic } from "../durable.js";
import { splitLines, unlessMissing } from "../reading.js";
import { unseal } from "../runs/envelope.js";
import { safeId } from "../runs/files.js";
import { lineSchema } from "../runs/transcript.js";
import type { Archive } from "./archive.js";

export interface SpoolPlace {
  /** The runners' folder. */
  dir: string;
  stateDir: string;
  archive: Archive;
  onDamage(damage: Damage): void;
}

/** Moves transcripts between the spool and the archive. No line that either holds is dropped without a copy. */
export class SpoolTranscripts {
  readonly #place: SpoolPlace;

  constructor(place: SpoolPlace) {
    this.#place = place;
  }

  has(sessionId: string): boolean {
    return fs.existsSync(this.#path(sessionId));
  }

  /** Puts the stored conversation in the spool, unless the spool has as much or a runner has come to hold it. */
  async fetch(sessionId: string, isHeld: () => boolean): Promise<void> {
    const stored = await this.#place.archive.lines(sessionId);
    if (stored.length === 0 || isHeld()) return;
    const path = this.#path(sessionId);
    const spooled = this.#read(path);
    if (spooled?.text === textOf(stored) || (spooled && supersedes(spooled.lines, stored, path))) return;
    if (spooled) this.#setAside(path, "is behind the stored conversation, which goes on");
    ensureDir(dirname(path));
    writeFileAtomic(path, textOf(stored));
  }

  /** Stores what is valid of a conversation that no runner holds, and takes it out of the spool. */
  async flush(sessionId: string): Promise<void> {
    const { archive, stateDir, onDamage } = this.#place;
    const path = this.#path(sessionId);
    const spooled = this.#read(path);
    if (!spooled) return;
    // Only `fetch` writes these, so any that is there was cut off by a kill.
    for (const name of fs.readdirSync(dirname(path)).filter((one) => one.endsWith(TEMP_SUFFIX)))
      fs.rmSync(join(dirname(path), name), { force: true });
    const stored = await archive.lines(sessionId);
    const isNewer = supersedes(spooled.lines, stored, path);
    if (isNewer && !startsWith(spooled.lines, stored)) {
      const copy = damagedPath(stateDir, path);
      writeFileAtomic(copy, textOf(stored));
      onDamage({ message: `The conversation ${sessionId} started afresh. What was stored of it is now in ${copy}.` });
    }
    if (isNewer) await archive.putLines(sessionId, spooled.lines);
    if (spooled.text === textOf(isNewer ? spooled.lines : stored)) fs.rmSync(path, { force: true });
    else if (isNewer)
      this.#setAside(path, `is damaged at line ${spooled.lines.length + 1}. What came before is stored`);
    else this.#setAside(path, "is damaged or out of date. The stored conversation stays");
  }

  /** `lines` ends before the first that is torn, unreadable or out of order. */
  #read(path: string): { text: string; lines: string[] } | undefined {
    const bytes = unlessMissing(() => fs.readFileSync(path));
    if (!bytes) return undefined;
    const { lines } = splitLines(bytes);
    const end = lines.findIndex((line, n) => unseal(line, lineSchema, path)?.n !== n);
    return { text: bytes.toString(), lines: end === -1 ? lines : lines.slice(0, end) };
  }

  #setAside(path: string, problem: string): void {
    const { stateDir, onDamage } = this.#place;
    onDamage({ message: `${path} ${problem}. The file was moved to ${setAside(stateDir, path)}.` });
  }

  #path(sessionId: string): string {
    return join(this.#place.dir, "transcripts", `${safeId(sessionId)}.jsonl`);
  }
}

/** Whether the spool's lines go further than the stored ones or, where the two have parted, were written later. */
function supersedes(spooled: string[], stored: string[], path: string): boolean {
  if (startsWith(stored, spooled)) return false;
  const lastWritten = (lines: string[]) => unseal(lines.at(-1) ?? "", lineSchema, path)?.at ?? "";
  return startsWith(spooled, stored) || lastWritten(spooled) >= lastWritten(stored);
}

function startsWith(lines: string[], start: string[]): boolean {
  return start.every((line, n) => line === lines[n]);
}

function textOf(lines: string[]): string {
  return lines.map((line) => `${line}\n`).join("");
}
