import * as z from "zod";
import type { Outgoing } from "../../domain/ports/shipping.js";
import { labelOf } from "../../domain/review/expectation.js";
import { pullRequestText, squashMessage } from "../../domain/shipping/mission-text.js";
import { decisionsOnBehalf } from "../../domain/tasks/on-behalf.js";
import { PolpoError } from "../../lib/errors.js";
import { defineOperation, missionRef, noteSchema } from "../define.js";
import type { Lookup } from "../lookup.js";
import type { Views } from "../views/present.js";
import { missionDiffOperation } from "./diff.js";
import {
  baseField,
  branchName,
  branchOf,
  hookFields,
  hookOptionsFor,
  requireCompleted,
  type ShippingDeps,
} from "./mission-branch.js";
import { syncOperation } from "./sync.js";

type Deps = ShippingDeps & { lookup: Lookup; views: Views };

const warnings = z.array(z.string());

export const shippingOperations = {
  diff: missionDiffOperation,
  sync: syncOperation,

  merge: defineOperation({
    summary: "Merge a mission's work into the user's current branch",
    effect: "act",
    forPeople: true,
    input: z.strictObject({
      id: missionRef,
      squash: z.boolean().default(false).describe("As one commit"),
      message: noteSchema.optional().describe("That commit's message"),
      partial: z.boolean().default(false).describe("Take what has landed, though the mission is not completed"),
      ...hookFields,
    }),
    output: z.object({
      missionId: z.string(),
      outcome: z.enum(["fast_forward", "merged", "squashed", "already_merged"]),
      into: z.string(),
      commit: z.string(),
      warnings,
    }),
    async handle(deps: Deps, { id, squash, message, partial, ...hooks }, { signal }) {
      if (message !== undefined && !squash) {
        throw new PolpoError(
          "invalid_input",
          "A message is for the one commit of a squash. Add --squash, or leave it out.",
        );
      }
      const mission = await deps.lookup.mission(id);
      const members = await deps.missions.tasksOf(mission);
      const branch = branchOf(mission, members);
      if (!partial) requireCompleted(mission, members, "add --partial to merge what has landed");
      // A final check that is known to fail is what `partial` overrides.
      const { final } = mission.snapshot.context;
      const failedOn = final?.results.some(({ status }) => status === "failed") ? final.tree : undefined;
      const unproven = mission.status === "completed" ? undefined : { failedOn };
      const options = { ...(await hookOptionsFor(deps, [mission, members], hooks, signal)), unproven };
      const word = (outgoing: Outgoing) =>
        deps.secrets.redactor.text(message ?? squashMessage(mission.definition, outgoing));
      return { missionId: mission.id, ...(await deps.shipping.merge(branch, squash ? word : undefined, options)) };
    },
  }),

  pr: defineOperation({
    summary: "Push a mission's branch, and open or update its pull request with the user's gh or glab",
    effect: "act",
    forPeople: true,
    input: z.strictObject({
      id: missionRef,
      draft: z.boolean().default(false).describe("Open it as a draft, which an unfinished mission needs"),
      dryRun: z.boolean().default(false).describe("Only give the title and the text"),
      title: z.string().trim().min(1).max(250).regex(/^.*$/, "must be one line").optional(),
      base: baseField,
      remote: branchName.optional().describe("The remote to push to"),
      branch: branchName.optional().describe("The branch's name on the remote"),
      ...hookFields,
    }),
    output: z.object({
      missionId: z.string(),
      outcome: z.enum(["previewed", "pushed", "opened", "updated"]),
      title: z.string(),
      body: z.string(),
      branch: z.string(),
      base: z.string(),
      remote: z.string().optional(),
      url: z
        .string()
        .optional()
        .describe("The pull request or, if the branch was only pushed, the page that opens one"),
      problem: z.string().optional().describe("Why gh or glab did not open or update it"),
      warnings,
    }),
    async handle(deps: Deps, { id, title, verify, acceptHooks, ...options }, { signal }) {
      const mission = await deps.lookup.mission(id);
      const members = await deps.missions.tasksOf(mission);
      const branch = branchOf(mission, members);
      if (!options.draft && !options.dryRun) requireCompleted(mission, members, "add --draft to show what has landed");
      const hooks = await hookOptionsFor(deps, [mission, members], { verify, acceptHooks }, signal);
      const { redactor } = deps.secrets;
      const details = members.map(({ id, snapshot: { context } }) => {
        const decisions = decisionsOnBehalf(context).map(({ text }) => text);
        return [id, redactor.deep({ checks: context.spec.expectations.map(labelOf), decisions })] as const;
      });
      // Redacted first, since a secret with Markdown's escapes in it would not be known again.
      const { name, description } = mission.definition;
      const story = {
        ...redactor.deep({ goal: { name, description }, report: await deps.views.report(mission) }),
        details: new Map(details),
      };
      const describe = (outgoing: Outgoing) => ({
        ...pullRequestText(story, redactor.deep(outgoing)),
        ...(title && { title: redactor.text(title) }),
      });
      const result = await deps.shipping.pullRequest(
        branch,
        { ...options, retitles: title !== undefined, describe },
        hooks,
      );
      return { missionId: mission.id, ...result, problem: result.problem && redactor.text(result.problem) };
    },
  }),
};
