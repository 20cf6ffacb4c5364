// Plays the agents and the judges of examples/release.
import { call } from "./call.mjs";

const NOTES = "# 2.0.0\n\n- Added `slug(text, { separator })`.\n";
const UPGRADING = "\n## Upgrading\n\n`slugify` is gone. Import `slug` instead: it takes the same text.\n";

export const RELEASE_TASKS = {
  "Bump the version": bumpVersion,
  "Write the release notes": writeNotes,
  "Announce the release": announce,
};

/** A judge reads the notes, and scores what they say. */
export function review({ turn, last }) {
  if (turn === 0) return call("read", { path: "NOTES.md" });
  const upgrading = last.includes("`slugify` is gone")
    ? { score: 5, reasoning: "It names the removal of slugify, and what to use instead." }
    : { score: 1, reasoning: "It does not say that slugify was removed." };
  const clarity = { dimension: "clarity", score: 4, reasoning: "Short and plain." };
  return call("submit_review", { scores: [{ dimension: "upgrading", ...upgrading }, clarity] });
}

/** The junior insists on the wrong version, so the task is escalated. */
function bumpVersion({ did }, system) {
  const version = system.includes("Release manager") ? "2.0.0" : "1.5.0";
  if (!did("write")) return call("write", { path: "VERSION", content: `${version}\n` });
  return { text: `Set VERSION to ${version}.` };
}

/** Leaves out the breaking change until the judges' reasons come back. */
function writeNotes({ did, told }) {
  if (!did("read")) return call("read", { path: "CHANGES.txt" });
  if (!did("write")) return call("write", { path: "NOTES.md", content: NOTES });
  if (!told.includes("slugify was removed")) return { text: "Wrote NOTES.md." };
  if (!did("edit")) return call("edit", { path: "NOTES.md", oldText: NOTES, newText: NOTES + UPGRADING });
  return { text: "Added a section on upgrading to NOTES.md." };
}

function announce({ did }) {
  const content = "Version 2.0.0 is out. Read NOTES.md before you upgrade.\n";
  return did("write") ? { text: "Wrote ANNOUNCEMENT.md." } : call("write", { path: "ANNOUNCEMENT.md", content });
}
