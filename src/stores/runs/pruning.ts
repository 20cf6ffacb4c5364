import fs from "node:fs";
import { extname, join } from "node:path";
import { isId } from "../../domain/ids.js";
import type { RunStore } from "../../domain/ports/runs.js";
import { syncDir } from "../durable.js";
import { unlessMissing } from "../reading.js";
import { safeId } from "./files.js";

const TRANSCRIPT = ".jsonl";
const MARK = ".pruned";

/**
 * An empty file marks a pruned conversation. It is made before the transcript goes and counts only once that is gone,
 * so a kill leaves each conversation either whole or known to be pruned.
 */
export function transcriptPruning(dir: string): Pick<RunStore, "conversations" | "prune" | "isPruned"> {
  const path = (sessionId: string, suffix: string) => join(dir, safeId(sessionId) + suffix);
  return {
    async conversations() {
      const names = unlessMissing(() => fs.readdirSync(dir)) ?? [];
      const ids = names.flatMap((name) =>
        [TRANSCRIPT, MARK].includes(extname(name)) ? name.slice(0, name.lastIndexOf(".")) : [],
      );
      return [...new Set(ids)].filter(isId).map((sessionId) => {
        const stats = fs.lstatSync(path(sessionId, TRANSCRIPT), { throwIfNoEntry: false });
        return { sessionId, bytes: stats?.size ?? 0, isPruned: !stats };
      });
    },
    async prune(sessionIds, { forget }) {
      if (sessionIds.length === 0) return;
      for (const id of sessionIds) {
        if (forget) fs.rmSync(path(id, MARK), { force: true });
        else fs.writeFileSync(path(id, MARK), "", { mode: 0o600 });
      }
      syncDir(dir);
      for (const id of sessionIds) fs.rmSync(path(id, TRANSCRIPT), { force: true });
    },
    isPruned: async (id) => fs.existsSync(path(id, MARK)) && !fs.existsSync(path(id, TRANSCRIPT)),
  };
}
