import { Command, CommanderError } from "commander";
import { type ErrorCode, messageOf, PolpoError } from "../../domain/errors.js";
import { type CommandSpec, EXIT, type Given } from "./command.js";
import { LOCAL_ONLY } from "./commands/index.js";
import { block } from "./lines.js";
import { Output } from "./output.js";
import { addCommands } from "./program.js";
import { type Place, refuseRemote, remoteOf } from "./remote.js";
import { Session, type Wiring } from "./session.js";

export interface CliWiring extends Wiring {
  version: string;
}

const BAD_INPUT: readonly ErrorCode[] = [
  "invalid_input",
  "invalid_config",
  "not_initialized",
  "not_found",
  "ambiguous",
  "conflict",
  "forbidden",
  "unauthorized",
  "too_large",
];

/** Runs one command line and resolves with its exit code. It never rejects. */
export async function runCli(argv: string[], { version, ...wiring }: CliWiring): Promise<number> {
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
  const perform = async (spec: CommandSpec, { dir, url, tokenFile, json, ...given }: Given) => {
    output.json = json === true;
    const place = { dir, url, tokenFile } as Place;
    const remote = LOCAL_ONLY.includes(spec.name)
      ? refuseRemote(spec.name, place, output)
      : spec.name === "machine"
        ? undefined
        : await remoteOf(place, output);
    const session = new Session(output, place.dir, wiring, remote);
    try {
      await session.admit();
      exitCode = (await spec.run(session, given)) ?? EXIT.ok;
    } finally {
      await session.close();
    }
  };
  addCommands(program, perform, argv[0]);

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
