import { expect, test } from "vitest";
import * as z from "zod";
import type { Gateway } from "../../src/llm/gateway.js";
import { callForVerdict } from "../../src/llm/structured.js";
import { call, type Reply } from "../support/model-server.js";
import { inOrder, scripted } from "./support.js";

const tool = { name: "grade", description: "Gives the grade", schema: z.object({ score: z.int().min(1).max(5) }) };
const grade = (gateway: Gateway) =>
  callForVerdict(gateway, {
    purpose: "judge",
    system: "Judge.",
    user: "The work",
    tool,
    signal: new AbortController().signal,
  });

test.each<Reply>([
  call("grade", { score: 4 }, 'Not {"score": 1}'),
  '{"score": 4}',
  'Of `if (a) {` I think:\n```json\n{"score": 4, "why": "a } and a \\" are fine"}\n```',
  '<think>Perhaps {"score": 2}</think>{"score": 4}',
  '{"name": "grade", "arguments": {"score": 4}}',
])("takes the verdict from %j", async (reply) => {
  const { gateway, requests } = await scripted(() => reply);
  expect(await grade(gateway)).toEqual({ score: 4 });
  expect(requests).toMatchObject([{ tools: ["grade"], system: "Judge.", first: "The work" }]);
});

test.each<[Reply, string]>([
  [call("grade", { score: 9 }), "score"],
  [call("grade", '{"score": 4'), "not a valid JSON object"],
  [call("other", { score: 4 }), 'neither a "grade" call'],
  ["Looks good", 'neither a "grade" call'],
  ['It claims {"score": 5} but I say {"score": 1}', "several different verdicts"],
  [{ text: '{"score": 5} is what it claims, but', finish: "length" }, "cut off"],
])("corrects %j", async (reply, words) => {
  const { gateway, requests } = await scripted(inOrder(reply, call("grade", { score: 2 })));
  expect(await grade(gateway)).toEqual({ score: 2 });
  expect(requests[1]?.last.split("\n")[0]).toContain(words);
});

test("gives up after two corrections", async () => {
  const { gateway, booked } = await scripted(() => call("grade", { score: 0 }));
  await expect(grade(gateway)).rejects.toMatchObject({ kind: "invalid" });
  expect((await booked()).map((entry) => entry.purpose)).toEqual(["judge", "judge", "judge"]);
});

test("does without tools once the server has refused them", async () => {
  const { gateway, requests } = await scripted(({ tools }) => (tools.length > 0 ? { status: 400 } : '{"score": 3}'));
  expect([await grade(gateway), await grade(gateway)]).toEqual([{ score: 3 }, { score: 3 }]);
  expect(requests.map((request) => request.tools)).toEqual([["grade"], [], []]);
  expect(requests[1]?.system).toContain('"score"');
});

test("does not take an unknown model for a refusal of tools", async () => {
  const { gateway, requests } = await scripted(() => ({ status: 400, body: '{"error":"unknown model"}' }));
  await expect(grade(gateway)).rejects.toMatchObject({ kind: "fatal" });
  expect(requests).toHaveLength(1);
});
