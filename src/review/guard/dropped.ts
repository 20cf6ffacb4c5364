// Flags uncommitted work that a task in the project's own folder threw away without being asked to.
import type { FolderChanges } from "../../domain/ports/snapshots.js";
import type { DroppedWork } from "../../domain/review/guarded.js";
import type { Flag } from "../../domain/review/work.js";
import type { TaskContext } from "../../domain/tasks/task.js";
import type { Finding, Sides } from "./finding.js";
import { flagsOf } from "./flags.js";
import { textsOf } from "./test-changes.js";

const SAYS: Record<DroppedWork["how"], string> = {
  deleted: "it deleted a file that no commit holds as it was",
  reverted: "it reverted uncommitted changes",
  "partly reverted": "it reverted some of the uncommitted changes",
  unstaged: "it threw away a staged version",
};
/** As many as there can be flags. */
const MAX_SHOWN = 30;

const REVERTS = verbs("revert|discard|undo|undone|restore|reset|roll(ed)? back|thrown? away|stash|checkout");
const REMOVES = verbs(
  "delete|remove|rm|erase|drop|dropped|clean|clear|purge|wipe|prune|get rid|rename|move|replace|merge",
);
/** What follows one of these is to stay. */
const UNLESS = /(?:^|[\s(])(?:not|never|without|except|but|keep|leave|preserve|avoid)[\s:]|n['’]t\s/;
/** In "remove the import from a.js", the file is only a place. */
const PLACE = /^(in|inside|from|of|to|into|with|for|using|per|see)$/;
/** In "reset the counter in a.js" it is too, but not in "undo the changes in a.js". */
const CHANGES = /\b(changes?|edits?|modifications?|work|everything|files)\b/;
const ALL_CHANGES = discarding(
  "(uncommitted|unstaged|local)( \\w+ed)? (changes|work|edits|files|modifications)|working (tree|copy)",
  "reset --hard|restore the working (tree|copy)",
);
const ALL_NEW_FILES = discarding("untracked (files|folders|directories|and)", "clean -\\w*f\\w*");

export async function flagDroppedWork(set: FolderChanges, task: TaskContext): Promise<Flag[]> {
  const dropped = set.dropped.filter(unaskedOf(task));
  const changes = new Map(set.changes.map((change) => [change.path, change]));
  const files = new Map<string, Sides>();
  for (const change of dropped.slice(0, MAX_SHOWN).flatMap(({ path }) => changes.get(path) ?? [])) {
    files.set(change.path, { ...change, ...(await textsOf(set, change)) });
  }
  const findings = dropped.map(({ path, how, id, isKept }): Finding => {
    const says = `${SAYS[how]}${isKept ? "" : ", of which there is no copy"}`;
    return { kind: "work_dropped", path, says, about: `${how} ${id}` };
  });
  return flagsOf(findings, files);
}

/** Picks the work that neither the task's text nor a person's reply asks to remove or revert. It knows English only. */
export function unaskedOf({ spec, decisions, exchanges }: TaskContext): (work: DroppedWork) => boolean {
  const replies = [
    // "Restore my changes", said of a flag, asks for the work to come back.
    ...decisions.map(({ kind, verdict, note }) => kind !== "flagged" && verdict !== "rejected" && note),
    ...exchanges.map(({ by, answer }) => by === "person" && answer),
  ];
  const text = [spec.title, spec.description, ...replies].filter(Boolean).join("\n\n").toLowerCase();
  // A list belongs to the sentence that opens it.
  const sentences = text.split(/[.;!?](?:\s+|$)|\n\s*\n(?!\s*[-*] )/).map((sentence) => sentence.split(UNLESS));
  const requests = (verb: RegExp) =>
    sentences.flatMap(([wish = ""]) => {
      const at = wish.search(verb);
      // In the passive, the file comes first.
      return at === -1 ? [] : wish.slice(wish.slice(0, at).endsWith(" be ") ? 0 : at);
    });
  const [reverts, removals] = [requests(REVERTS), requests(REMOVES)];
  const exceptions = sentences.flatMap((parts) => parts.slice(1));
  const general = [...reverts, ...removals].filter((request) => !/\w[./]\w/.test(request));
  return (work) => {
    const path = work.path.toLowerCase();
    const isAsked =
      general.some((request) => ALL_CHANGES.test(request) || (work.how === "deleted" && ALL_NEW_FILES.test(request))) ||
      reverts.some((request) => names(request, path, work.how === "partly reverted" || CHANGES.test(request))) ||
      // To remove what an earlier task added is to revert a part.
      (work.how === "partly reverted" && removals.length > 0) ||
      (work.how === "deleted" && removals.some((request) => names(request, path, false)));
    return !isAsked || exceptions.some((exception) => names(exception, path, true));
  };
}

/** One of these words as an order, which it is not in "add a reset button". */
function verbs(words: string): RegExp {
  return new RegExp(
    `(?<=^\\W*|[,:\\n]\\W*|\\b(?:and|then|please|to|be|should|must|also|first|may|can|git) )(?:${words})(?:e?d)?\\b`,
  );
}

/** An order to throw away these very things, which "remove the logging from my local changes" is not. */
function discarding(things: string, commands: string): RegExp {
  const verb =
    "revert|discard|undo|reset|roll back|throw away|stash|delete|remove|erase|drop|clean|clear|purge|wipe|get rid";
  const filler = "all|any|of|the|my|our|up|out|and|or|stray|leftover|existing|current|local|staged|changes";
  return new RegExp(`\\b((${verb})( (${filler}))* (${things})|(${things}) \\w+ be (${verb})e?d|${commands})\\b`);
}

/** Whether the request names the file: by its path or its name, by a glob, or by a folder that holds it. */
function names(request: string, path: string, mayBePlace: boolean): boolean {
  if (/\s/.test(path) && request.includes(path)) return true;
  const words = request.split(/[\s"'`,:()[\]]+/).filter(Boolean);
  const segments = path.split("/");
  return words.some((written, index) => {
    const word = written.replace(/^\.\/|\/(\*\*?)?$/g, "");
    const isFolder = written.includes("/") || /^(folder|director)/.test(words[index + 1] ?? "");
    const isPlace =
      PLACE.test(words[index - 1] ?? "") || (words[index - 1] === "the" && PLACE.test(words[index - 2] ?? ""));
    if (isFolder && `/${path}`.includes(`/${word}/`))
      return mayBePlace || !isPlace || /\b(files|everything|contents)\b/.test(request);
    if (isPlace && !mayBePlace) return false;
    const [head = "", ...rest] = word.split(/\*+\/?/);
    return segments.some((_, from) => {
      const name = segments.slice(from).join("/");
      if (rest.length === 0) return name === word;
      return /\w/.test(word) && name.startsWith(head) && name.endsWith(rest.at(-1) ?? "");
    });
  });
}
