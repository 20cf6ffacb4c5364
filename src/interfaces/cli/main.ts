import { Command, CommanderError, Option } from "commander";
import { type ErrorCode, messageOf, PolpoError } from "../../domain/errors.js";
import { type CommandSpec, EXIT, type Given, type OptionSpec } from "./command.js";
import { commands, examples, groups } from "./commands/index.js";
import { block } from "./lines.js";
import { Output } from "./output.js";
import { type Library, Session } from "./session.js";

export interface CliWiring {
  version: string;
  /** Called only by a command that needs it, so that help costs next to nothing. */
  library(): Promise<Library>;
}

const BAD_INPUT: readonly ErrorCode[] = [
  "invalid_input",
  "invalid_config",
  "not_initialized",
  "not_found",
  "ambiguous",
  "conflict",
  "forbidden",
];

/** Runs one command line and resolves with its exit code. It never rejects. */
export async function runCli(argv: string[], { version, library }: CliWiring): Promise<number> {
  const output = new Output();
  // Until the line is parsed this is a guess, which decides how a usage error is reported.
  output.json = argv.slice(0, argv.includes("--") ? argv.indexOf("--") : undefined).includes("--json");
  let exitCode: number = EXIT.ok;
  let help = "";
  const program = new Command("polpo")
    .description("Runs coding agents on a mission, checks their work, and asks you only where it must.")
    .version(version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ writeOut: (text) => (help += text), writeErr: (text) => (help += text), outputError() {} });
  addCommands(program, async (spec, { dir, json, ...given }) => {
    output.json = json === true;
    const session = new Session(output, dir as string | undefined, library);
    try {
      exitCode = (await spec.run(session, given)) ?? EXIT.ok;
    } finally {
      await session.close();
    }
  });

  try {
    await program.parseAsync(argv, { from: "user" });
    return exitCode;
  } catch (error) {
    if (!(error instanceof CommanderError)) return fail(output, error);
    if (error.exitCode === 0) {
      output.result(error.code === "commander.version" ? { version } : { help }, () => block(help));
      return EXIT.ok;
    }
    output.note(block(help));
    const problem = help ? "Name a command." : `${error.message.replace(/^error: /, "")}\nAdd --help to see the usage.`;
    return fail(output, new PolpoError("invalid_input", problem));
  }
}

function fail(output: Output, error: unknown): number {
  const code = error instanceof PolpoError ? error.code : "internal";
  const message = messageOf(error);
  const [first = "", ...rest] = block(message);
  output.note([[{ text: "error: ", tone: "bad" }, first], ...rest]);
  output.result({ error: { code, message } }, () => []);
  return BAD_INPUT.includes(code) ? EXIT.badInput : EXIT.failed;
}

function addCommands(program: Command, perform: (spec: CommandSpec, given: Given) => Promise<void>): void {
  const parents = new Map<string, Command>();
  const parentOf = (name: string): Command => {
    const group = groups[name];
    const parent = parents.get(name) ?? program.command(name).description(group?.summary ?? "");
    if (!parents.has(name)) {
      const members = commands.filter((spec) => spec.name.startsWith(`${name} `));
      parents.set(
        name,
        describe(
          parent,
          group?.options,
          members.map((spec) => spec.example),
        ),
      );
    }
    return parent;
  };
  describe(program, {}, examples);
  for (const spec of commands) {
    const [noun = "", verb] = spec.name.split(" ");
    const command = verb ? parentOf(noun).command(verb, { isDefault: spec.isDefault }) : program.command(noun);
    for (const [usage, description] of Object.entries(spec.arguments ?? {})) command.argument(usage, description);
    describe(command.description(spec.summary), { ...spec.options, ...groups[noun]?.options }, [spec.example]);
    command.action(() => {
      const values = command.registeredArguments.map((argument, at) => [argument.name(), command.processedArgs[at]]);
      return perform(spec, { ...command.optsWithGlobals(), ...Object.fromEntries(values) });
    });
  }
}

/** Every level takes `--dir` and `--json` itself, so an option's value is never mistaken for one of them. */
function describe(command: Command, options: Record<string, OptionSpec> | undefined, shown: string[]): Command {
  const all: Record<string, OptionSpec> = {
    ...options,
    "--dir <folder>": "the project (default: the nearest folder upward with .polpo/polpo.json)",
    "--json": "print JSON, and nothing else, on standard output",
  };
  for (const [flags, spec] of Object.entries(all)) {
    const option = new Option(flags, typeof spec === "string" ? spec : spec.help);
    command.addOption(typeof spec === "string" ? option : option.argParser(spec.parse));
  }
  return command.addHelpText("after", `\nExamples:\n${shown.map((example) => `  polpo ${example}`).join("\n")}`);
}
