// What must hold of the repository after a round with isolation.
import { isDeepStrictEqual } from "node:util";
import { SHARED_FILE, workFile } from "./mission.mjs";
import { COMMITTED } from "./repository.mjs";
import { LITTER } from "./tooling.mjs";

export const REPOSITORY_CHECKS = {
  "each piece of finished work lands once, as one commit, and no other does": landedOnce,
  "the branch holds every change, and nothing else": wholeTree,
  "each planned conflict and flag comes about once": conflictsAndFlagsOnce,
  "no task finds what another has left": ({ leftovers }) => new Set(leftovers),
  "a landed task's stash is saved": stashesSaved,
  "no landed checkout, temporary file or lock is left": tidy,
  "the user's checkout, index, stash and branches are unchanged": userUntouched,
  "git fsck is clean": ({ repository: { fsck } }) =>
    fsck.status === 0 && !fsck.complaints ? [] : [JSON.stringify(fsck)],
};

function* landedOnce({ mission, tasks, events, repository: { commits } }) {
  for (const { id, taskId, parents } of commits) {
    if (!tasks.some((task) => task.id === taskId)) yield `commit ${id} is no task's`;
    if (parents.length !== 1) yield `commit ${id} has ${parents.length} parents`;
  }
  for (const { id, title, status } of tasks) {
    const own = commits.filter(({ taskId }) => taskId === id);
    const logged = eventsOf(events, "merge:landed", id).map(({ data }) => data.commit);
    const ids = own.map((commit) => commit.id);
    if (!isDeepStrictEqual(logged, ids)) yield `${title} landed as [${ids}], and the log has [${logged}]`;
    const wanted = status === "done" ? commitsOf(title, mission.roles.get(title)) : [];
    const [got, due] = [own.map(({ paths }) => paths), wanted].map((all) =>
      JSON.stringify(all.map((one) => one.toSorted())),
    );
    if (got !== due) yield `${title} is ${status}, and landed ${got}, not ${due}`;
  }
}

/** The paths of each. A task that is reopened has a `second` commit, of one step. Both may change a file that it `toggles`. */
function commitsOf(title, role) {
  const { lands = {}, shares, second, toggles = [] } = role;
  const later = second ? [workFile(title, second)] : [];
  const first = [
    ...workOf(title, role).filter((path) => !later.includes(path)),
    ...Object.keys(lands),
    ...(shares ? [SHARED_FILE] : []),
  ];
  return (second ? [first, later] : [first]).map((paths) => [...paths, ...toggles]);
}

function* wholeTree({ mission, repository: { tree } }) {
  const done = [...mission.roles].filter(([, { ends }]) => ends === "done");
  const wanted = new Map([
    ...Object.entries(COMMITTED),
    ...done.flatMap(([, { lands = {} }]) => Object.entries(lands)),
    ...done.flatMap(([title, role]) => workOf(title, role).map((path) => [path, `${title}\n`])),
    [SHARED_FILE, done.flatMap(([title, { shares }]) => (shares ? `${title}\n` : [])).join("")],
  ]);
  const linesOf = (text) => JSON.stringify(text?.split("\n").sort());
  for (const path of new Set([...wanted.keys(), ...tree.keys()])) {
    const [got, due] = [tree, wanted].map((files) => linesOf(files.get(path)));
    if (got !== due) yield `${path} has the lines ${got}, not ${due}`;
  }
}

function* conflictsAndFlagsOnce({ mission, tasks, events }) {
  for (const { id, title } of tasks) {
    for (const type of ["merge:conflict", "assessment:flagged"]) {
      const times = eventsOf(events, type, id).length;
      if (times !== Number(mission.roles.get(title).meets === type)) yield `${title} has ${times} of ${type}`;
    }
  }
}

function* stashesSaved({ mission, tasks, repository: { saved } }) {
  for (const { id, title } of tasks.filter((task) => task.status === "done" && hasStash(mission, task))) {
    const patches = [...saved].filter(([path]) => path.startsWith(`${id}.saved/`));
    if (!patches.some(([, text]) => text.includes(`+${title}\n`))) yield `${title} has lost its stash`;
  }
}

const hasStash = ({ roles }, { title }) => roles.get(title).litter?.includes(LITTER.stash);

/**
 * A failed task keeps its checkout, the facts and the index beside that, and the refs of its work. A git that is killed as
 * it writes an object leaves its draft, which is in nobody's way, cannot be told from a live git's, and goes with `git gc`.
 */
function* tidy({ mission, tasks, kills, repository: { checkouts, links, refs, gitFiles } }) {
  const failed = tasks.filter(({ status }) => status !== "done");
  const holders = [...failed.map(({ id }) => id), ...checkouts.filter((name) => name.startsWith(".spare"))];
  const folders = holders.map((name) => links.get(name) ?? name);
  const kept = [
    ".project.json",
    ...failed.flatMap(({ id }) => [id, `${id}.json`]),
    ...folders.flatMap((name) => [name, `${name}.index`, `${name}.notes`, `${name}.copy`]),
    ...tasks.filter((task) => hasStash(mission, task)).map(({ id }) => `${id}.saved`),
  ];
  const strays = checkouts.filter((name) => !kept.includes(name) && !name.startsWith(".spare"));
  yield* strays.map((name) => `${name}, among the checkouts`);
  yield* refs.filter((ref) => tasks.some(({ id, status }) => status === "done" && ref.includes(`/${id}/`)));
  const temporary = gitFiles.filter((path) => /\.(lock|new|tmp)$|(^|\/)tmp_/.test(path));
  const drafts = temporary.filter((path) => /^objects\/(..\/)?tmp_obj_/.test(path));
  const causes = kills.filter(({ phase }) => ["storing objects", "merging", "in git"].includes(phase));
  yield* temporary.filter((path) => !drafts.slice(0, causes.length).includes(path)).map((path) => `.git/${path}`);
}

function* userUntouched({ userBefore, repository: { user } }) {
  for (const [part, before] of Object.entries(userBefore)) {
    if (!isDeepStrictEqual(user[part], before))
      yield `${part}: ${JSON.stringify(user[part])}, not ${JSON.stringify(before)}`;
  }
}

/** A rewritten task starts from a clean checkout, so nothing of its first plan lands. */
function workOf(title, { plan, rewrittenPlan = plan, asked }) {
  return [...rewrittenPlan, { step: asked }].flatMap(({ step }) => (step ? workFile(title, step) : []));
}

function eventsOf(events, wanted, taskId) {
  return events.filter(({ type, data }) => type === wanted && data.taskId === taskId);
}
