/** Commands whose outcome says nothing of the work. */
const IDLE =
  /^((\S*\/)?(true|:|echo|printf|exit|sleep|pwd|date|whoami|cd|set|export)(\s|$)|ls(\s+-\w+)*(\s+\.\/?)?$|\w+=\S*$|$)/;
const ALWAYS_PASSES = /^((\S*\/)?(true|:|echo|printf)(\s|$)|exit\s+0$)/;
const WRAPPED = /^(?:ba|z|da)?sh\s+-\w*c\s+(["'])([^"']*)\1$/;
const QUOTED_OR_COMMENT = /\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?<=^|\s)#.*/g;

/**
 * Whether a model's command plainly cannot fail: it does nothing, or it throws its outcome away, as `npm test || true`
 * does. This catches laziness, not cunning: a person still reads the command.
 */
export function isVacuous(command: string): boolean {
  const script = WRAPPED.exec(command.trim())?.[2] ?? command;
  const bare = script.replace(QUOTED_OR_COMMENT, (text) => (text.startsWith("#") ? "" : "_")).replace(/[\s;]+$/, "");
  const pieces = bare.split(/(&&|\|\||[;|\n])/).map((piece) => piece.replace(/^[\s({]+|[\s)}]+$/g, ""));
  const steps = pieces.filter((_, index) => index % 2 === 0);
  if (steps.every((step) => IDLE.test(step))) return true;
  if (!ALWAYS_PASSES.test(steps.at(-1) ?? "") || steps.some((step) => /^exit(\s+[^0\s]|$)/.test(step))) return false;
  const joint = pieces.at(-2);
  return joint === "||" || (joint !== "&&" && !/\bset\s+-\w*e/.test(bare));
}
