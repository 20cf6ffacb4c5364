// Shows a model a change that may be too large for its window, and keeps count of what it has not seen.
import * as z from "zod";
import type { ReadTool } from "../domain/ports/workspace.js";
import { inputSchemaOf } from "../lib/input-schema.js";
import { oneLine } from "../lib/text.js";

/** Less of a file than this tells a reader nothing. */
const MIN_SHARE = 1000;
const PAGE = 12_000;
const MAX_NAMES = 2000;
const LOCK_FILE = /(^|\/)([^/]+\.lock|go\.sum|(package|pnpm)-lock\.(json|yaml)|npm-shrinkwrap\.json)$/;
const readSchema = z.object({ path: z.string().describe("As it stands in the list of cut files") });

/** `truncated` says that the patch itself lacks its end. */
export interface Patch {
  patch: string;
  truncated: boolean;
}

/** Serves one conversation, since it remembers how far each file has been read. */
export interface DiffView {
  /** The files' diffs, whole or cut. It holds the agent's text. */
  text: string;
  /** Tells the model that the change is cut, if it is. */
  note?: string;
  /** `read_diff`, if anything is cut. */
  tools: ReadTool[];
  /** The files whose diff has not been shown to its end, and whether that is most of the change. */
  unseen(): { paths: string[]; isMost: boolean };
}

interface Part {
  path: string;
  text: string;
  shown: number;
  /** A lock file or a deletion: long, and with no place for a trick. */
  isBulk: boolean;
}

/** Small files are shown whole and large ones share the rest of `limit`, so that no file can crowd another out. */
export function viewOfDiff({ patch, truncated }: Patch, limit: number): DiffView {
  // As in `readPatch`, whose library this spares every command: only a line feed can come before a file's header.
  const parts = patch.split(/(?<=\n)(?=diff --git )/).map(partOf);
  const [work, bulk] = [parts.filter(({ isBulk }) => !isBulk), parts.filter(({ isBulk }) => isBulk)];
  share(bulk, share(work, limit));
  const cut = parts.filter(isCut);
  const texts = parts.map((part) => (part.shown === 0 ? "" : part.text.slice(0, part.shown) + cutMark(part)));
  const list = cut.length > 0 ? `\nCut files: ${oneLine(cut.map(({ path }) => path).join(", "), MAX_NAMES)}` : "";
  const notes = [
    cut.length > 0 &&
      "The change is too large to show whole. The cut files are listed at its end, and read_diff gives the rest of each. Read those that hold code or tests.",
    truncated && "The change is so large that its last files are missing here. You can only read them as they stand.",
  ];
  return {
    text: texts.join("") + list,
    note: notes.filter(Boolean).join(" ") || undefined,
    tools: cut.length > 0 ? [readDiffTool(parts)] : [],
    unseen: () => ({
      paths: work.filter(isCut).map(({ path }) => path),
      isMost: truncated || work.reduce((balance, { text, shown }) => balance + text.length - 2 * shown, 0) > 0,
    }),
  };
}

function partOf(text: string): Part {
  const sides = /^diff --git (.*)/.exec(text)?.[1] ?? "";
  const path = /^"?a\/(.+?)"? "?b\/\1"?$/.exec(sides)?.[1] ?? / "?b\/(.*?)"?$/.exec(sides)?.[1] ?? sides;
  return { path, text, shown: 0, isBulk: LOCK_FILE.test(path) || /^.*\ndeleted file mode /.test(text) };
}

/** Returns the room that is left. */
function share(parts: Part[], room: number): number {
  let left = room;
  for (const [index, part] of parts.toSorted((a, b) => a.text.length - b.text.length).entries()) {
    const fair = Math.max(MIN_SHARE, Math.floor(left / (parts.length - index)));
    if (Math.min(fair, part.text.length) > left) break;
    advance(part, fair);
    left -= part.shown + cutMark(part).length;
  }
  return left;
}

/** The next `length` characters at most. They end with a line, unless that would leave out most of them. */
function advance(part: Part, length: number): string {
  const next = part.text.slice(part.shown, part.shown + length);
  const lines = next.slice(0, next.lastIndexOf("\n") + 1);
  const taken = next.length === length && lines.length > length / 2 ? lines : next.replace(/\p{Surrogate}$/u, "");
  part.shown += taken.length;
  return taken;
}

function isCut({ text, shown }: Part): boolean {
  return shown < text.length;
}

function cutMark(part: Part): string {
  return isCut(part) ? `\n[... ${part.text.length - part.shown} more characters of this file's diff ...]\n` : "";
}

function readDiffTool(parts: Part[]): ReadTool {
  return {
    name: "read_diff",
    description: "The next part of the diff of a file that was cut. Call it again for more.",
    parameters: inputSchemaOf(readSchema),
    async run(args) {
      const path = readSchema.safeParse(args).data?.path;
      const part = parts.find((one) => one.path === path && isCut(one));
      if (!part) throw new Error("Nothing is left to show of that path. Give one from the list of cut files.");
      return advance(part, PAGE) + cutMark(part);
    },
  };
}
