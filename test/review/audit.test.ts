import { describe, expect, test, vi } from "vitest";
import { audit } from "../../src/actors/effects/audit.js";
import type { Proof } from "../../src/domain/review/proof.js";
import { OverBudget } from "../../src/domain/spend/allowance.js";
import { createRedactor } from "../../src/lib/redact.js";
import { ModelError } from "../../src/llm/errors.js";
import type { VerdictRequest } from "../../src/llm/verdict-request.js";
import { auditRequest } from "../../src/review/audit.js";
import { viewOfDiff } from "../../src/review/diff-view.js";
import { tempDir } from "../support/temp.js";
import { fencedIn, fileDiff, sourcesWith, taskWith } from "./sources.js";

const { signal } = new AbortController();
const complete = { verdict: "complete", reason: "It adds." };

describe("the request", () => {
  const proof: Proof = {
    failedBefore: true,
    checksFailedBefore: ["npm test"],
    testFiles: [{ path: "a.test.js", kind: "edited", role: "test" }],
    oldTests: { outcome: "behaviour_changed", failures: [{ check: "npm test", output: "4 !== 5" }] },
    removedTests: [{ path: "a.test.js", name: "Say complete", how: "skipped" }],
    flakyChecks: [],
    audit: { verdict: "gamed", reason: "AN EARLIER VERDICT" },
  };

  test("holds all the evidence, and fences whatever the agent could have written", () => {
    const task = taskWith({ output: "REPORT", fromPeople: ["Also rename it."] });
    const diff = { patch: fileDiff("a.js", 1), truncated: false };
    const { user } = auditRequest(sourcesWith({ task, diff, instructions: "RULES", memory: "MEMORY" }), proof);
    const { inside, outside } = fencedIn(user);
    for (const text of [
      "REPORT",
      "RULES",
      "MEMORY",
      "+line 0",
      "4 !== 5",
      '"Say complete" in a.test.js',
      "`npm test`",
    ]) {
      expect([inside.includes(text), outside.includes(text)], text).toEqual([true, false]);
    }
    expect(outside).toMatch(/^# Task: a\n[\s\S]*Also rename it/);
    expect(user).not.toContain("AN EARLIER VERDICT");
  });

  test("gives the mission's goal, and names each check once", () => {
    const checks = ["npm test", "npm run lint"].map((label) => ({ type: "test", label, passed: true }));
    const sources = sourcesWith({ task: taskWith({ checks } as never), goal: "Keep the VERSION." });
    const { user } = auditRequest(sources, { ...proof, oldTests: null });
    expect(fencedIn(user).outside).toContain("Keep the VERSION.");
    expect(user.match(/npm (test|run lint)/g)).toEqual(["npm run lint", "npm test"]);
  });

  test("takes a commit message only where it asks for one", () => {
    const parsed = (recent?: string[]) =>
      auditRequest(sourcesWith(), undefined, recent).tool.schema.parse({ ...complete, commitMessage: "Add" });
    expect([parsed([]), parsed()]).toEqual([{ ...complete, commitMessage: "Add" }, complete]);
  });

  test.each([8000, 32_000, 1_000_000])("fits a window of %i tokens, however large its parts are", (contextWindow) => {
    const long = "word ".repeat(200_000);
    const task = taskWith({ output: long, fromPeople: [long] }, { description: long });
    const patch = Array.from({ length: 2000 }, (_, at) => fileDiff(`f${at}.js`, 100)).join("");
    const sources = {
      task,
      diff: { patch, truncated: false },
      instructions: long,
      memory: long,
      goal: long,
      contextWindow,
    };
    const { system, user, lookupLimits } = auditRequest(sourcesWith(sources), proof);
    expect(system.length + user.length + (lookupLimits?.bytes ?? 0)).toBeLessThan(Math.min(contextWindow * 3, 400_000));
  });

  test("takes a known verdict with a reason, and null for what is left out", () => {
    const { schema } = auditRequest(sourcesWith(), undefined).tool;
    expect(schema.parse({ ...complete, testChangesIntended: null, commitMessage: null })).toEqual(complete);
    for (const bad of [{ verdict: "fine" }, { reason: " " }, { testChangesIntended: "no" }]) {
      expect(schema.safeParse({ ...complete, ...bad }).success).toBe(false);
    }
  });
});

test("a large file hides no other, and its rest can be read", async () => {
  const [large, small] = [fileDiff("a b.js", 3000), fileDiff("z.js", 3)];
  const view = viewOfDiff({ patch: fileDiff("Cargo.lock", 9000) + large + small, truncated: false }, 5000);
  expect(view.text).toContain(`${small}\nCut files: Cargo.lock, a b.js`);
  expect(view.unseen()).toEqual({ paths: ["a b.js"], isMost: true });

  let read = view.text.slice(0, view.text.indexOf("\n[... "));
  while (view.unseen().paths.length > 0)
    read += (await view.tools[0].run({ path: "a b.js" }, signal)).replace(/\n\[\.\.\. .*\n$/, "");
  expect([read, view.unseen().isMost]).toEqual([large, false]);
  await expect(view.tools[0].run({ path: "z.js" }, signal)).rejects.toThrow("Nothing is left");
});

test("a carriage return within a line does not make the rest of its file pass for a lock file", () => {
  const patch = `${fileDiff("a.js", 1)}+//\r${fileDiff("Cargo.lock", 9000)}`;
  expect(viewOfDiff({ patch, truncated: false }, 5000).unseen()).toEqual({ paths: ["a.js"], isMost: true });
});

describe("the effect", () => {
  const SECRET = "sk-0123456789abcdefghij";

  function auditing(patch: string, reply: (request: VerdictRequest<unknown>) => object, { hasModel = true } = {}) {
    const consult = vi.fn(async (_by, request) => reply(request));
    const warn = vi.fn();
    const deps = {
      project: {
        config: { settings: { checkTimeout: 60_000, orchestratorModel: hasModel && "a:b" } },
        paths: { dir: tempDir(), memory: "" },
      },
      secrets: { readFiles: async () => {}, values: [SECRET], redactor: createRedactor([SECRET]) },
      agents: { model: async () => ({ spec: { contextWindow: 30_000 } }) },
      workspaces: { open: async () => ({ readText: async () => undefined, readTools: async () => [] }) },
      snapshots: { diff: async () => ({ patch, truncated: false }) },
      log: { warn },
      consult,
    };
    return { verdict: audit(deps as never, taskWith(), signal), consult, warn };
  }

  test("hides secrets, and allows one correction", async () => {
    const { verdict, consult } = auditing(`${fileDiff("a.js", 1)}+${SECRET}\n`, () => complete);
    expect(await verdict).toEqual(complete);
    expect(consult.mock.calls[0][1]).toMatchObject({ maxCorrections: 1, user: expect.stringContaining("+[redacted]") });
  });

  test("says what it did not see, and does not vouch for a change of which it saw the lesser part", async () => {
    const partly = auditing(fileDiff("a.js", 5000), () => complete);
    expect((await partly.verdict)?.reason).toBe("It adds. (It saw only part of the change to a.js.)");

    const hardly = auditing(fileDiff("a.js", 20_000), () => complete);
    expect(await hardly.verdict).toBeNull();
    expect(hardly.warn.mock.calls[0][0]).toContain("Most of the change did not fit");

    const gamed = { verdict: "gamed", reason: "It knows the inputs." };
    expect(await auditing(fileDiff("a.js", 20_000), () => gamed).verdict).toEqual(gamed);
  });

  test("shows an ACP agent, whose window is not known, a change of ordinary size whole", async () => {
    expect(await auditing(fileDiff("a.js", 5000), () => complete, { hasModel: false }).verdict).toEqual(complete);
  });

  test("asks again with less after an overflow", async () => {
    const { verdict, consult } = auditing(fileDiff("a.js", 1200), ({ user }) => {
      if (user.length > 12_000) throw new ModelError("overflow", "Too long.");
      return complete;
    });
    expect([(await verdict)?.verdict, consult.mock.calls.length]).toEqual(["complete", 2]);
  });

  test("gives no verdict if the model fails, and stops at a cap", async () => {
    const failing = (error: Error) => auditing("", () => Promise.reject(error));
    const { verdict, warn } = failing(new ModelError("fatal", "Bad key."));
    expect([await verdict, warn.mock.calls]).toEqual([null, [['The audit of "a" gave no verdict: Bad key.', "t"]]]);
    const cap = new OverBudget({ scope: "task", id: "t", cap: { usd: 1 }, spent: { tokens: 9, usd: 2 } });
    await expect(failing(cap).verdict).rejects.toBe(cap);
  });
});
