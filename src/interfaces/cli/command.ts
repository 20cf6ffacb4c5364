// The vocabulary of the command table. The table loads for `--help`, so it imports anything heavy lazily.
import { InvalidArgumentError } from "commander";
import type { Api } from "../../operations/registry.js";
import type { CommandContext } from "./context.js";
import type { Line } from "./lines.js";

export const EXIT = { ok: 0, failed: 1, badInput: 2, waiting: 3, interrupted: 130, terminated: 143 } as const;

export const taskArgument = { "<id>": "a task's id or title" };
export const missionArgument = { "<id>": "a mission's id or name" };

/** A command line's arguments and options, by their camel-cased names. */
export type Given = Record<string, unknown>;

/** An option's help, with a parser if its value is not plain text. */
export type OptionSpec = string | { help: string; parse(value: string, previous: unknown): unknown };

interface Usage {
  /** `status`, or `task list`. */
  name: string;
  summary: string;
  /** What follows `polpo`. */
  example: string;
  arguments?: Record<string, string>;
  options?: Record<string, OptionSpec>;
  /** Whether it runs when its group is named alone. */
  isDefault?: boolean;
}

export interface CommandSpec extends Usage {
  /** The operation that this command offers. */
  operation?: OperationName;
  /** Resolves with the exit code, or with nothing for success. */
  run(context: CommandContext, given: Given): Promise<number | undefined>;
}

export type OperationName = { [Noun in keyof Api]: `${Noun}.${keyof Api[Noun] & string}` }[keyof Api];

type OutputOf<Name> = Name extends `${infer Noun extends keyof Api}.${infer Verb}`
  ? Api[Noun][Verb & keyof Api[Noun]] extends (...input: never[]) => Promise<infer Output>
    ? Output
    : never
  : never;

interface Presentation<Name> {
  /** Makes the operation's input, which the operation validates. By default, what was given. */
  input?(given: Given, context: CommandContext): unknown;
  /** Asynchronous where it has to import a presenter that loads schemas. */
  present(output: OutputOf<Name>, context: CommandContext): Line[] | Promise<Line[]>;
  /** Whether it leaves work for a supervisor, so that the user should hear if there is none. */
  queues?: boolean;
  /** For a result that may tell of a failure. */
  exitCode?(output: OutputOf<Name>): number;
}

/** A command that calls one operation and prints what it returns. */
export function operation<Name extends OperationName>(name: Name, spec: Usage & Presentation<Name>): CommandSpec {
  return {
    ...spec,
    operation: name,
    async run(context, given) {
      const input = spec.input ? await spec.input(given, context) : given;
      const polpo = await context.polpo();
      const [noun, verb] = name.split(".") as [keyof Api, string];
      const methods = polpo[noun] as unknown as Record<string, (input: unknown) => Promise<OutputOf<Name>>>;
      const result = (await methods[verb]?.(input)) as OutputOf<Name>;
      context.output.warn((result as { warnings?: string[] }).warnings ?? []);
      const lines = await spec.present(result, context);
      context.output.result(result, () => lines);
      if (spec.queues) await sayIfUnsupervised(context);
      return spec.exitCode?.(result) ?? EXIT.ok;
    },
  };
}

async function sayIfUnsupervised(context: CommandContext): Promise<void> {
  if (context.remote) return;
  // The work is stored, so failing to give a hint must not make the command fail.
  const status = await (await context.polpo()).status.show().catch(() => undefined);
  if (!status || status.supervisor || !status.canMove) return;
  context.output.progress([`No supervisor is running, so the work waits. To start it: ${context.command("run")}`]);
}

export function numeric(help: string): OptionSpec {
  return {
    help,
    parse(value) {
      if (value.trim() === "" || !Number.isFinite(Number(value))) throw new InvalidArgumentError("Give a number.");
      return Number(value);
    },
  };
}

/** `--usd` and `--tokens`, for the cap that `what` names. */
export function capOptions(what: string): Record<string, OptionSpec> {
  return { "--usd <dollars>": numeric(`${what}, in US dollars`), "--tokens <n>": numeric(`${what}, in tokens`) };
}

/** Turns `capOptions` into an operation's `budget`. */
export function withBudget({ usd, tokens, ...rest }: Given): Given {
  return usd === undefined && tokens === undefined ? rest : { ...rest, budget: { usd, tokens } };
}

export function repeatable(help: string): OptionSpec {
  return { help: `${help} (repeatable)`, parse: (value, previous) => [...listOf(previous), value] };
}

/** The values of a repeatable option or a variadic argument. */
export function listOf(value: unknown): string[] {
  return Array.isArray(value) ? value : [];
}
