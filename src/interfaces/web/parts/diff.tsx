import "./diff.css";
import { type ReactNode, useMemo, useState } from "react";
import type { Flag } from "../../../domain/views.js";
import { type PatchFile, type PatchLine, patchFiles, patchLines } from "../../patch.js";
import { usePages } from "../tasks/use-pages.js";
import { Badge } from "./status.js";

const LINES_AT_ONCE = 300;
const MAX_COLUMNS = 2000;
/** A change of no more lines than this starts unfolded. */
const SMALL = 80;

/** A change, folded by file. A file's lines are drawn only once it is opened. */
export function Diff({ patch }: { patch: string }): ReactNode {
  const files = useMemo(() => patchFiles(patch), [patch]);
  const isSmall = files.reduce((sum, { lines }) => sum + lines.length, 0) <= SMALL;
  const { shown, pager } = usePages(files);
  return (
    <>
      <ul className="plain diff-files">
        {shown.map((file, index) => (
          <File key={shown[index - 1]?.name === file.name ? index : file.name} file={file} startsOpen={isSmall} />
        ))}
      </ul>
      {pager}
    </>
  );
}

/** Each flag, over the part of the change that it is about. */
export function Flags({ flags }: { flags: Flag[] }): ReactNode {
  const { shown, pager } = usePages(flags);
  return (
    <>
      <ul className="plain diff-flags">
        {shown.map(({ kind, message, diff, accepted }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: two flags may be alike, and their order is fixed
          <li key={index}>
            <p>
              <Badge tone={accepted ? "dim" : "warn"}>
                {kind.replaceAll("_", " ")}
                {accepted && ", accepted"}
              </Badge>{" "}
              {message}
            </p>
            {diff && <Lines lines={patchLines(diff)} />}
          </li>
        ))}
      </ul>
      {pager}
    </>
  );
}

function File({ file: { name, lines }, startsOpen }: { file: PatchFile; startsOpen: boolean }): ReactNode {
  const [isOpen, setOpen] = useState(startsOpen);
  const [added, removed] = ["added", "removed"].map((wanted) => lines.filter(({ role }) => role === wanted).length);
  return (
    <li>
      <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>
          <code>{name || "Notes"}</code>{" "}
          {Boolean(added || removed) && (
            <span className="muted small diff-counts">
              +{added} −{removed}
            </span>
          )}
        </summary>
        {isOpen && <Lines lines={lines} />}
      </details>
    </li>
  );
}

function Lines({ lines }: { lines: PatchLine[] }): ReactNode {
  const [count, setCount] = useState(LINES_AT_ONCE);
  const body = lines.filter(({ role }) => role !== "header");
  if (body.every(({ text }) => text === "")) return null;
  return (
    <div>
      <pre className="diff-lines">
        {body.slice(0, count).map(({ text, role }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: lines have only their place
          <span key={index} data-role={role}>
            {visible(text)}
            {"\n"}
          </span>
        ))}
      </pre>
      {body.length > count && (
        <button type="button" className="link" onClick={() => setCount(count + LINES_AT_ONCE)}>
          Show more: {body.length - count} lines are left
        </button>
      )}
    </div>
  );
}

/** Marks that reorder text could make code read as something that it is not. */
function visible(text: string): string {
  const start = text.slice(0, MAX_COLUMNS).replace(/\p{Bidi_Control}/gu, "\ufffd");
  return text.length > MAX_COLUMNS ? `${start}… (${text.length - MAX_COLUMNS} more characters)` : start;
}
