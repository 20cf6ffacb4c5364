// The project's own scripts, with isolation: a package manager, a test, and an inspection for what other tasks have left.

export const LOCK_FILE = "package-lock.json";
export const lockOf = (version) => `{ "lockfileVersion": 3, "version": "${version}" }\n`;
export const LEFTOVERS_LOG = "effects/leftovers";
/** Each line has a task and a folder that it worked in. */
export const FOLDERS_LOG = "effects/folders";
const PACKAGE = "node_modules/lib/index.js";
const INSTALLED = "node_modules/.package-lock.json";

export const SCRIPTS = {
  // Like `npm install`, it takes a file that is there to be sound, and removes nothing.
  "install.sh": `mkdir -p node_modules/lib
    cmp -s ${LOCK_FILE} ${INSTALLED} && [ -e ${PACKAGE} ] || { cp ${LOCK_FILE} ${PACKAGE}; cp ${LOCK_FILE} ${INSTALLED}; }\n`,
  // Passes on a tree that has the task's work and the locked package, untouched. It runs no git, so no kill fails it.
  "check.sh": `find . -name .git -prune -o -name '*.litter' ! -name "$1.litter" -print |
      sed "s|^|the check of $1 found |" >> ${LEFTOVERS_LOG}
    cmp ${LOCK_FILE} ${PACKAGE} && grep -qx "$1" "work/$1.finish"\n`,
  // A task's leftovers all bear its title. A git that is killed runs again.
  "inspect.sh": `ask() { until git --no-optional-locks "$@" || [ $? -le 128 ]; do :; done; }
    echo "$1 $(pwd -P)" >> ${FOLDERS_LOG}
    { find . -name '*.litter'; grep litter ${PACKAGE}; ask stash list; ask status --porcelain -uall work; } |
      grep -v "$1" | sed "s|^|$1 found |" >> ${LEFTOVERS_LOG}
    grep -qxFf ${LOCK_FILE} ${PACKAGE} || [ -n "$(ask status --porcelain ${LOCK_FILE})" ] ||
      echo "$1 found the package of another lock file" >> ${LEFTOVERS_LOG}\n`,
};

export const testOf = (title) => ({ type: "test", command: `sh check.sh ${title}` });

/** Runs an agent's git until no kill has cut it off. */
export const untilWhole = (command) =>
  `until ${command}; do rm -f .git/*.lock .git/refs/*.lock .git/refs/*/*.lock; done`;

/** What an agent leaves in its checkout that does not land. Each is safe to repeat. */
export const LITTER = {
  files: (title) => `mkdir -p empty/${title}.litter cache; touch ${title}.litter cache/${title}.litter`,
  package: (title) => `touch node_modules/${title}.litter; echo ${title}.litter >> ${PACKAGE}`,
  stash: (title) =>
    [
      `echo ${title} > notes.txt`,
      untilWhole(`git stash list | grep -q ${title} || { id=$(git stash create) && git stash store -m ${title} $id; }`),
      untilWhole(`git update-ref refs/heads/${title}.litter HEAD`),
      "echo committed > notes.txt",
    ].join("; "),
};
