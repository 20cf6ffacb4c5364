import type { Audit } from "../../domain/review/audit.js";
import { proofOf } from "../../domain/review/outcome.js";
import { OverBudget } from "../../domain/spend/allowance.js";
import type { TaskContext } from "../../domain/tasks/task.js";
import { messageOf } from "../../lib/errors.js";
import { auditRequest, limitedToWhatWasSeen } from "../../review/audit.js";
import type { Logger, Shipping } from "../parts.js";
import type { Consult } from "./consult.js";
import { recentMessagesFor } from "./recent-messages.js";
import { fitting, type ReviewDeps, reviewSourcesOf } from "./review-context.js";
import { withinLimit } from "./time-limit.js";

type Deps = ReviewDeps & { log: Logger; consult: Consult; shipping: Shipping };

/** Null if there is no verdict, and then the log says why. Throws `OverBudget` at a cap. */
export async function audit(deps: Deps, task: TaskContext, signal: AbortSignal): Promise<Audit | null> {
  const { spec } = task;
  try {
    const [recent, all] = await Promise.all([recentMessagesFor(deps, task), reviewSourcesOf(deps, task)]);
    return await fitting(all, async (sources) => {
      const { unseen, ...request } = auditRequest(sources, proofOf(task), recent);
      const verdict = await withinLimit(deps.project.config.settings.checkTimeout, signal, (limited) =>
        deps.consult(spec, { ...request, signal: limited }),
      );
      return limitedToWhatWasSeen(verdict, unseen());
    });
  } catch (error) {
    if (signal.aborted || error instanceof OverBudget) throw error;
    deps.log.warn(`The audit of "${spec.title}" gave no verdict: ${messageOf(error)}`, spec.id);
    return null;
  }
}
