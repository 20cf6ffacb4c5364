// Random walks through a machine, drawn from a table of moves.
import assert from "node:assert/strict";
import fc from "fast-check";
import type { AnyStateMachine, AnyStateNode } from "xstate";
import { stateNodes } from "../../src/machines/chart.js";
import { drive, type Move } from "./driver.js";

export type Driver = ReturnType<typeof drive>;
export type Outcome = Awaited<ReturnType<Driver["move"]>>;
export type Pick = <Value>(...values: Value[]) => Value;

/** One kind of move: how often it comes, and how to make one. An effect's end is drawn only while the effect runs. */
export type Row<Context> = [weight: number, make: (context: Context, pick: Pick) => Move];

/** How much likelier a move is when the present state listens for it. The rest are the events that come out of turn. */
const IN_TURN = 20;

/** Each walk favours some rows and nearly shuns others, which is what leads to long streaks and so to deep states. */
export function walks(table: unknown[], maxLength: number) {
  const step = fc.record({ roll: fc.noBias(fc.nat(9999)), variant: fc.noBias(fc.nat()), restore: fc.boolean() });
  return fc.record({
    leanings: fc.array(fc.noBias(fc.constantFrom(1, 0.05, 8)), { minLength: table.length, maxLength: table.length }),
    steps: fc.noBias(fc.array(step, { maxLength, size: "max" })),
  });
}

export function drawMove<Context>(
  driver: Driver,
  table: Row<Context>[],
  leanings: number[],
  { roll, variant }: { roll: number; variant: number },
): Move {
  const { context } = driver.actor().getSnapshot();
  const awaited = new Set(activeNodes(driver).flatMap((node) => [...node.transitions.keys()]));
  let total = 0;
  const options = table.map(([weight, make], index) => {
    const move = make(context, picker(variant));
    const fit = "type" in move ? (awaited.has(move.type) ? IN_TURN : 1) : IN_TURN * Number(isRunning(driver, move));
    total += weight * leanings[index] * fit;
    return { move, upTo: total };
  });
  return options[options.findIndex(({ upTo }) => upTo > (total * roll) / 10_000)].move;
}

export function isRunning(driver: Driver, move: Move): boolean {
  return !("type" in move) && driver.running().includes(move.effect);
}

/** Two runs of a machine that get the same moves. One is never broken, and the other is restored from JSON. */
export function twins(machine: AnyStateMachine, input: object, reached: Set<string>) {
  const [unbroken, restored] = [drive(machine, input), drive(machine, input)];
  const note = (ids: string[]) => {
    for (const id of ids) reached.add(id);
  };
  const noteActive = () => note(activeNodes(unbroken).map(({ id }) => id));
  noteActive();
  return {
    unbroken,
    restored,
    async move(move: Move, restore: boolean): Promise<Outcome> {
      if (restore) restored.restore();
      const [outcome, other] = await Promise.all([unbroken.move(move), restored.move(move)]);
      const { status, error } = unbroken.actor().getSnapshot();
      if (status !== "active") throw new Error(`The machine is no longer active: ${status}`, { cause: error });
      assert.deepEqual(
        [stored(restored), JSON.stringify(other.emits), restored.running()],
        [stored(unbroken), JSON.stringify(outcome.emits), unbroken.running()],
      );
      noteActive();
      // A state that is only passed through shows as the source or the target of a transition.
      note(outcome.taken.flatMap((name) => name.split(/: .* -> |,/)));
      return outcome;
    },
  };
}

/** The snapshot as a store would give it back. */
export function stored(driver: Driver) {
  return JSON.parse(JSON.stringify(driver.actor().getPersistedSnapshot()));
}

export function unreached(machine: AnyStateMachine, reached: Set<string>): string[] {
  return stateNodes(machine.root).flatMap(({ id }) => (reached.has(id) ? [] : id));
}

function activeNodes(driver: Driver): AnyStateNode[] {
  return driver.actor().getSnapshot()._nodes;
}

function picker(variant: number): Pick {
  let left = variant;
  return (...values) => {
    const value = values[left % values.length];
    left = Math.floor(left / values.length);
    return value;
  };
}
