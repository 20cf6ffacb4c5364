import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { projectPaths } from "../../domain/config/paths.js";
import type { Diagnosis } from "../../domain/diagnosis.js";
import type { WorkerOptions } from "../../domain/runs/worker.js";
import type { Transfers } from "../../domain/storage/transfer.js";
import { PolpoError } from "../../lib/errors.js";
import { quoted } from "../../lib/quoted.js";
import type { Orchestrator, OrchestratorOptions } from "../../operations/orchestrator.js";
import type { Relay } from "../inspector/relay.js";
import { neutralise } from "./lines.js";
import type { Output } from "./output.js";
import type { Remote } from "./remote.js";

export interface Library {
  createOrchestrator(options: OrchestratorOptions): Promise<Orchestrator>;
  diagnose(options: { dir?: string; setup?: boolean }): Promise<Diagnosis>;
}

/** What only the CLI can do, and the package does not export. `src/app/commands.ts` supplies it. */
export interface Internals {
  runWorker(dir: string, options: WorkerOptions): Promise<void>;
  transfers(): Promise<Transfers>;
}

/** Each is called only by a command that needs it, so that help costs next to nothing. */
export interface Wiring {
  library(): Promise<Library>;
  internals(): Promise<Internals>;
}

/** What one command works with: its output, its project, and the orchestrator once it asks for it. */
export class CommandContext {
  readonly output: Output;
  /** `--dir`, as it was typed. */
  readonly givenDir: string | undefined;
  /** With `--url`: `polpo()` is then a client of that server, and there may be no project here. */
  readonly remote: Remote | undefined;
  /** Opening a project may find damage, which the user must hear of. Off while a view shows the logs itself. */
  warnsOfLogs = true;
  readonly #wiring: Wiring;
  #polpo: Orchestrator | undefined;
  #relay: Relay | undefined;

  constructor(output: Output, givenDir: string | undefined, wiring: Wiring, remote?: Remote) {
    // An unset shell variable must not quietly select the current project.
    if (givenDir === "") throw new PolpoError("invalid_input", "--dir is empty. Give the project's folder.");
    this.output = output;
    this.givenDir = givenDir;
    this.remote = remote;
    this.#wiring = wiring;
  }

  /** The project. With a server, the current folder. */
  get dir(): string {
    if (this.remote) return process.cwd();
    return this.givenDir === undefined ? nearestProject(process.cwd()) : resolve(this.givenDir);
  }

  /** A file that the user names: in the current folder, or else in the project. */
  locate(file: string): string {
    return [file, resolve(this.dir, file)].find((path) => existsSync(path)) ?? file;
  }

  async polpo(): Promise<Orchestrator> {
    if (this.#polpo) return this.#polpo;
    if (this.remote) {
      this.#polpo = (await import("./remote-orchestrator.js")).remoteOrchestrator(this.remote, this.output);
      return this.#polpo;
    }
    this.#polpo = await (await this.#wiring.library()).createOrchestrator({
      dir: this.dir,
      inspect: this.#relay?.inspect,
    });
    this.output.warn(this.#polpo.warnings);
    this.#polpo.on("log", ({ level, message }) => this.warnsOfLogs && level !== "info" && this.output.warn([message]));
    return this.#polpo;
  }

  /** For `--inspect`: resolves with the link to the live charts. Call it before `polpo()`. */
  async inspect(): Promise<string> {
    if (this.remote) {
      throw new PolpoError(
        "invalid_input",
        "--inspect shows this process's machines, and a server has its own. Start it with `polpo serve --inspect`.",
      );
    }
    this.#relay = await (await import("../inspector/relay.js")).openRelay();
    return this.#relay.url;
  }

  /** Rejects if an agent is calling the server that it works for. */
  async admit(): Promise<void> {
    const taskId = process.env.POLPO_TASK_ID;
    if (this.remote && taskId)
      await (await import("./remote-orchestrator.js")).refuseOwnAgent(await this.polpo(), taskId);
  }

  async diagnose(options: { setup?: boolean }): Promise<Diagnosis> {
    return (await this.#wiring.library()).diagnose({ dir: this.dir, ...options });
  }

  internals(): Promise<Internals> {
    return this.#wiring.internals();
  }

  /** A command for the user to type, safe to paste into a shell. */
  command(...words: string[]): string {
    const place = { "--dir": this.givenDir, "--url": this.remote?.url, "--token-file": this.remote?.tokenFile };
    const options = Object.entries(place).flatMap(([flag, value]) => (value === undefined ? [] : [flag, value]));
    return [...programWords(), ...words, ...options].map(shellWord).join(" ");
  }

  /** A git command for the user to type, which reaches this project. */
  git(...words: string[]): string {
    return ["git", ...(this.givenDir === undefined ? [] : ["-C", this.givenDir]), ...words].map(shellWord).join(" ");
  }

  async close(): Promise<void> {
    try {
      await this.#polpo?.stop();
    } finally {
      await this.#relay?.close();
    }
  }
}

export function inspectorLines(link: string): string[] {
  return [`Inspector: ${link}`, "It shows your tasks' data in a page hosted by Stately (stately.ai)."];
}

/** Whoever typed `npx polpo` has no `polpo` on their PATH. */
function programWords(): string[] {
  const { npm_lifecycle_event: event, npm_lifecycle_script: script = "" } = process.env;
  return event === "npx" && /^["']?polpo["']?( |$)/.test(script) ? ["npx", "polpo"] : ["polpo"];
}

function nearestProject(start: string): string {
  for (let dir = start; ; dir = dirname(dir)) {
    if (existsSync(projectPaths(dir).config)) return dir;
    if (dir === dirname(dir)) return start;
  }
}

export function shellWord(word: string): string {
  if (/^[\w@%+:,./-]+$/.test(word)) return word;
  if (neutralise(word) === word) return quoted(word);
  const bytes = [...Buffer.from(word)].map((byte) => `\\x${byte.toString(16).padStart(2, "0")}`);
  return `$'${bytes.join("")}'`;
}
