import { expect, test } from "vitest";
import { noSuchText, phrase } from "../../../src/domain/refusals.js";
import { actionText, inPageTerms, plainText } from "../../../src/interfaces/web/parts/page-terms.js";

const [TASK, OTHER, MISSION] = ["t_mjl3k2a1x9f0", "t_mjl3k2a1x9f1", "m_mjl3k2a1x9f2"];

test.each([
  [`To run it again: \`polpo task retry ${TASK}\`.`, "To run it again: “Retry”."],
  [`The day's budget is spent. ${phrase("higherCap")}`, "The day's budget is spent. Give a higher cap."],
  [
    `${phrase("letItFinish")}, or add --partial to merge what has landed.`,
    "Let it finish, or choose “Merge what has landed” to merge what has landed.",
  ],
  [`Go on: \`polpo mission resume ${MISSION} --waive-gates\`.`, "Go on: “Waive gates”."],
  [`a person (approval ${TASK}-a2): It is done.`, "a person: It is done."],
  [`${phrase("notPending", `${TASK}-a1`)}: "a" is done.`, 'That decision is no longer open: "a" is done.'],
  [
    "The task has 1 problem:\n  tasks[2].dependsOn[0] is unknown.",
    "The task has 1 problem:\nTask 3, dependency 1 is unknown.",
  ],
  [phrase("unreachable", "http://127.0.0.1:1", "refused *"), "The server does not answer. Try again once it is back."],
  ["tasks.retry: model: must be provider:id", "Model must be provider:id"],
  [`${noSuchText("task", OTHER)} See \`polpo task list\`.`, "There is no such task. It may have been deleted."],
  ["Give your own with --squash --message TEXT.", "Give your own with “As one commit” “Commit message”."],
  // What no page offers, and what only looks like a flag or an id, stays.
  ["The check failed: lint --base main", "The check failed: lint --base main"],
  ["Apply it with `polpo config reload`.", "Apply it with polpo config reload."],
  [`Run \`git merge --squash\` in /work/${OTHER}/a.`, `Run git merge --squash in /work/${OTHER}/a.`],
])("%s", (message, shown) => {
  expect(plainText(inPageTerms(message, TASK))).toBe(shown);
});

test("commands and ids become links", () => {
  const message = `Active (${MISSION}). \`polpo task edit ${OTHER}\`, ${OTHER}, \`polpo approval list\`, \`polpo task reopen ${TASK} TEXT\``;
  expect(inPageTerms(message, TASK).filter((piece) => typeof piece !== "string")).toEqual([
    { to: `#/missions/${MISSION}`, text: "open it" },
    { to: `#/tasks/${OTHER}?do=edit`, text: "“Edit”", id: OTHER },
    { to: `#/tasks/${OTHER}`, id: OTHER },
    { to: "#/approvals", text: "the approvals" },
    { to: `#/tasks/${TASK}?do=reopen`, text: "“Follow up”" },
  ]);
});

test("a chat's confirmation names what it is about", () => {
  expect(actionText({ operation: "tasks.cancel", about: [`${TASK} is the task "Slow"`] })).toBe(
    'Cancel the task "Slow"',
  );
  expect(actionText({ operation: "missions.execute", about: [] })).toBe("Start a mission");
});
