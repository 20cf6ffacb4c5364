import { expect, test } from "vitest";
import { createMachine } from "xstate";
import { toMermaid } from "../../src/machines/chart.js";

const sample = createMachine({
  id: "m",
  initial: "a",
  on: { RESET: ".a" },
  states: {
    a: {
      initial: "x",
      on: { RESET: {} },
      states: { x: { on: { 'go: "now"': [{ guard: "ready", target: "#m.b.x" }, { target: "#m.a_x" }] } } },
    },
    b: { type: "parallel", states: { x: { after: { 10: "#m.a_x" } }, y: {} } },
    a_x: { type: "final", on: { RESET: {} } },
  },
});

test("states get ids of their own, and names stay text", () => {
  expect(toMermaid(sample).split("\n")).toEqual([
    "stateDiagram-v2",
    '  state "a" as m_a {',
    '    state "x" as m_a_x',
    "    [*] --> m_a_x",
    "  }",
    '  state "b" as m_b {',
    '    state "x" as m_b_x',
    "    --",
    '    state "y" as m_b_y',
    "  }",
    '  state "a_x" as m_a_x_2',
    "  [*] --> m_a",
    "  m_b --> m_a : RESET",
    "  m_a_x --> m_b_x : go#58; #34;now#34; [ready]",
    "  m_a_x --> m_a_x_2 : go#58; #34;now#34; [else]",
    "  m_b_x --> m_a_x_2 : after 10",
    "  m_a_x_2 --> [*]",
  ]);
});

test("the top level shows where substates lead", () => {
  const arrows = toMermaid(sample, { topLevelOnly: true }).match(/\S+ --> .*/g);
  expect(arrows).toEqual([
    "[*] --> m_a",
    "m_b --> m_a",
    "m_a --> m_b",
    "m_a --> m_a_x_2",
    "m_b --> m_a_x_2",
    "m_a_x_2 --> [*]",
  ]);
});
