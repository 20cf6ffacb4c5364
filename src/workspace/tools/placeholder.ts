import { trimmedLines } from "../../lib/text.js";

const LONGEST_PLACEHOLDER = 200;

/** A line that is only a remark: a comment, or something in brackets or after an ellipsis. */
const REMARK = /^(\/[/*]|#|<!--|--|;|%|\{\/\*|\*|[[(<]|\.\.\.|…)/u;
const SUBJECT =
  "code|files?|contents?|implementations?|functions?|methods?|class(es)?|tests?|imports?|lines?|sections?";
const LEFT_OUT = new RegExp(
  [
    "unchanged|omitted|for brevity|no changes|same as (before|above|the original)|as before|(remains?|stays?|kept) (the same|as is)",
    "\\b(the )?rest of\\b",
    `\\b(existing|previous|original|remaining|other) (\\w+ )?(${SUBJECT})\\b`,
  ].join("|"),
  "i",
);

/** The line of `after` that stands in for most of `before`, as in `// ... rest of the file unchanged`, if there is one. */
export function placeholderIn(before: string, after: string): string | undefined {
  const [old, written] = [trimmedLines(before), trimmedLines(after)];
  const [known, kept] = [new Set(old), new Set(written)];
  if (written.length >= old.length || old.filter((line) => kept.has(line)).length * 2 >= old.length) return undefined;
  return written.find(
    (line) => line.length <= LONGEST_PLACEHOLDER && !known.has(line) && REMARK.test(line) && LEFT_OUT.test(line),
  );
}
