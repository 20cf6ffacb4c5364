// A repository's own instructions for agents. Agents, the audit, judges, the planner and the answerer all get them here.
import { dirname, join } from "node:path";
import type { InstructionFile, Skill } from "../../domain/runs/instructions.js";
import { isInside, realPath } from "../../lib/files/real-path.js";
import { foldersDownTo, type Source, Sources } from "./sources.js";

const SHARED_NAMES = ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"];
const INSTRUCTION_NAMES = [...SHARED_NAMES, "CLAUDE.local.md"];
/** Beside the shared files it mostly repeats them, so it is read only where there are none. */
const COPILOT_NAME = ".github/copilot-instructions.md";
const SKILL_FOLDERS = [".claude/skills", ".agents/skills", ".polpo/skills"];

/** As in Claude Code. */
const MAX_IMPORT_DEPTH = 5;
const CODE = /^ {0,12}(`{3,20}(?![^\n]*`)|~{3,20})[\s\S]*?(?:^ {0,12}\1|(?![\s\S]))|`[^`\n]+`/gm;
const IMPORT = /(?<![\w@/.])@((?:\\ |[^\s`*()[\]<>"',;#@，。；：、！？（）“”‘’]){1,500})/gu;
const MARKDOWN = /\.(md|mdc|mdx|markdown)$/i;
/** What lies in these folders is not the repository's own. */
const FOREIGN = /(^|\/)(node_modules|site-packages|\.git|\.polpo)(\/|$)/;

/** What a program reads by itself, and so is not given again. */
export interface OwnReading {
  names: string[];
  /** What it reads where no folder has one of those. */
  otherwise?: string[];
  /** Whether it follows their imports. */
  imports: boolean;
  skillFolders: string[];
}

/** The instructions for work in `cwd`, which is the project's folder or its like in a checkout. Read anew for each run. */
export class Instructions {
  /** From the repository's top down to the project, each followed by its imports. */
  readonly files: InstructionFile[];
  readonly #sources: Sources;
  readonly #own: OwnReading | undefined;
  /** Their paths and their texts, since `CLAUDE.md` is often a copy of `AGENTS.md`. */
  readonly #given = new Set<string>();
  readonly #allowed: string[] | undefined;

  /** `allowedPaths` are absolute, and given only for an agent that may read nothing else. */
  constructor(projectDir: string, cwd: string = projectDir, own?: OwnReading, allowedPaths?: string[]) {
    this.#sources = new Sources(projectDir, cwd);
    this.#own = own;
    this.#allowed = allowedPaths?.map((path) => realPath(path));
    const folders = foldersDownTo(this.#sources.project);
    const atHand = (names: string[] = []) =>
      this.#named(folders, names).filter(({ real }) => this.#sources.isAtHand(real));
    const itself = [own?.names, own?.otherwise].map(atHand).find((found) => found.length > 0) ?? [];
    const imported = itself.filter((source) => isNew(source, this.#given));
    const imports = imported.flatMap((source) => this.#importsOf(source, this.#given, 1));
    const hasShared = this.#named(folders, SHARED_NAMES).some(({ text }) => text.trim() !== "");
    const names = hasShared ? INSTRUCTION_NAMES : [COPILOT_NAME, ...INSTRUCTION_NAMES];
    this.files = this.#shown([...(own?.imports ? [] : imports), ...this.#load(folders, this.#given, names)]);
  }

  /** What was left out so far, and why. */
  get problems(): string[] {
    return [...this.#sources.problems];
  }

  /** The further files that apply to these paths, without those in `known`. All paths are as the agent writes them. */
  nestedFor(paths: string[], known: string[] = []): InstructionFile[] {
    const sources = this.#sources;
    const standing = foldersDownTo(sources.project);
    const inside = paths.map((path) => sources.fromTop(path)).filter((path) => !/^\.\.(\/|$)/.test(path));
    const folders = [...new Set(inside.flatMap(foldersDownTo))].filter(
      (folder) => !standing.includes(folder) && !FOREIGN.test(folder),
    );
    const found = this.#shown(this.#load(folders, new Set(this.#given)));
    return found.filter(({ path }) => !known.includes(path));
  }

  /** By name. Of two with one name, the one nearer to the project wins, and there the one in `.polpo`. */
  async skills(): Promise<Skill[]> {
    const sources = this.#sources;
    const found = foldersDownTo(sources.project).flatMap((above) =>
      SKILL_FOLDERS.flatMap((kind) =>
        sources.list(join(above, kind)).flatMap((name) => {
          const source = sources.read(join(above, kind, name, "SKILL.md"));
          return source
            ? { name, source, isOwn: this.#own?.skillFolders.includes(kind) && sources.isAtHand(source.real) }
            : [];
        }),
      ),
    );
    if (found.length === 0) return [];
    const { skillOf } = await import("./skill.js");
    const skills = new Map<string, Skill>();
    const own = new Set<string>();
    for (const { name, source, isOwn } of found) {
      const about = skillOf(name, source.text);
      // A link to just any file does not make a skill of the folder that it is in.
      const folder = source.path.endsWith("/SKILL.md") ? dirname(source.real) : source.real;
      if (about) skills.set(about.name, { ...about, path: sources.reach(source.real), folder });
      if (about && isOwn) own.add(about.name);
    }
    return [...skills.values()].filter(({ name }) => !own.has(name)).sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  #load(folders: string[], given: Set<string>, names: string[] = INSTRUCTION_NAMES): Source[] {
    return this.#named(folders, names).flatMap((source) =>
      isNew(source, given) ? [source, ...this.#importsOf(source, given, 1)] : [],
    );
  }

  #named(folders: string[], names: string[]): Source[] {
    return folders.flatMap((folder) => names.flatMap((name) => this.#sources.read(join(folder, name)) ?? []));
  }

  /** An import is from its file's folder or, failing that, from the top. Most words after an `@` are no files at all. */
  #importsOf(from: Source, given: Set<string>, depth: number): Source[] {
    const sources = this.#sources;
    if (!MARKDOWN.test(from.path) && !/\.txt$/i.test(from.path)) return [];
    return [...from.text.replace(CODE, " ").matchAll(IMPORT)].flatMap(([, written = ""]) => {
      const name = written.replaceAll("\\ ", " ").replace(/[.:!?]+$/, "");
      const places = [join(dirname(from.path), name), join(".", name)].filter((path) => !/^(\.\.|~)(\/|$)/.test(path));
      const source = places.reduce<Source | undefined>((found, path) => found ?? sources.read(path), undefined);
      const problem = (why: string) => sources.problems.add(`${sources.shown(from.path)} imports ${name}, ${why}.`);
      if (!source && /\.md$/i.test(name)) problem("which is no text file in the repository");
      const objection = source && !given.has(source.path) && this.#objectionTo(source, from);
      if (objection) {
        problem(objection);
        return [];
      }
      if (source && depth > MAX_IMPORT_DEPTH && !given.has(source.path))
        problem(`past ${MAX_IMPORT_DEPTH} imports deep`);
      if (!source || depth > MAX_IMPORT_DEPTH || !isNew(source, given)) return [];
      return [source, ...this.#importsOf(source, given, depth + 1)];
    });
  }

  /** An agent can write an import itself, to be shown a file that its tools may not read. */
  #objectionTo(source: Source, from: Source): string | undefined {
    if (this.#isAllowed(from) && !this.#isAllowed(source)) return "which is outside the agent's allowedPaths";
    const leavesCheckout = this.#sources.isAtHand(from.real) && !this.#sources.isAtHand(source.real);
    return leavesCheckout && !MARKDOWN.test(source.path) ? "which is neither committed nor Markdown" : undefined;
  }

  #isAllowed({ path }: Source): boolean {
    return this.#allowed?.some((folder) => isInside(this.#sources.atHand(path), folder)) ?? true;
  }

  #shown(sources: Source[]): InstructionFile[] {
    return sources.map(({ path, text }) => ({ path: this.#sources.shown(path), text: text.trimEnd() }));
  }
}

/** Adds it to `given`. Its text counts only within its folder, since the same words may import other files elsewhere. */
function isNew({ path, text }: Source, given: Set<string>): boolean {
  const content = `${dirname(path)}\0${text.trim()}`;
  if (text.trim() === "" || given.has(path) || given.has(content)) return false;
  given.add(path).add(content);
  return true;
}
