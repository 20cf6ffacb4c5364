import { expect, test } from "vitest";
import { render } from "../../../src/interfaces/cli/lines.js";
import { periodLines } from "../../../src/interfaces/cli/present/report.js";

const listed = (...items: object[]) => ({ count: items.length, items });
const asks = (id: string, question: string, permission?: true) => ({
  ...{ id, title: id },
  approval: { question, permission, reason: `The agent asks: ${question}` },
});

test("the report names a lesson once, and renders a question but not the command of a permission", () => {
  const report = {
    ...{ missions: listed(), failed: listed(), stopped: listed(), decisions: listed(), unfinished: 0 },
    finished: listed({
      id: "a",
      title: "a",
      status: "done",
      displayStatus: "done",
      verified: true,
      lessons: ["Use pnpm."],
    }),
    waiting: listed(asks("b", "Which **port**?"), asks("c", "rm **/a/**", true)),
    spend: { total: { tokens: 0, usd: 0 }, byDay: [], byMission: [] },
  };
  const text = periodLines(report, { command: () => "polpo" })
    .map((line) => render(line, false))
    .join("\n");
  expect(text.match(/Use pnpm/g)).toHaveLength(1);
  expect(text).toMatch(/asks: Which port\?\n.*asks: rm \*\*\/a\/\*\*/);
});
