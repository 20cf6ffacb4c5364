import { askingSentences } from "./asking.js";
import { readSentences, type Sentence } from "./sentences.js";

/** A message up to this long is shown whole: its context is worth more than the space. */
const SHORT_CHARS = 300;
const MAX_CHARS = 1_000;

/**
 * The part of a message that asks, with the options that follow it, for showing to a person. A short message comes
 * back whole, and so does one in which nothing asks. The result is at most 1,000 characters; `…` marks a cut.
 * @throws TypeError when `text` is not a string.
 */
export function extractQuestion(text: string): string {
  const sentences = readSentences(text);
  const whole = text.trim();
  const asking = askingSentences(sentences);
  const last = asking.findLast(({ marked }) => marked) ?? asking.at(-1);
  if (whole.length <= SHORT_CHARS || last === undefined) return keepEnd(whole);

  const end = endOfOptions(sentences, last);
  const first = asking.find(({ start }) => start <= last.start && end - start <= MAX_CHARS) ?? last;
  const start = startOfContext(text, sentences, first, end - MAX_CHARS);
  if (end - start <= MAX_CHARS) return text.slice(start, end).trim();
  if (last.end - start >= MAX_CHARS) return keepEnd(text.slice(start, last.end).trim());
  return keepStart(text.slice(start, end).trim());
}

/** Takes in the rest of the question's line, and the list below it. */
function endOfOptions(sentences: readonly Sentence[], question: Sentence): number {
  let end = question.end;
  for (const sentence of sentences.slice(sentences.indexOf(question) + 1)) {
    if (sentence.start !== end && sentence.kind !== "item" && sentence.kind !== "shown") break;
    end = sentence.end;
  }
  return end;
}

/** "Which one?" means little alone, so this takes in the start of its line and a list just above, back to `limit`. */
function startOfContext(text: string, sentences: readonly Sentence[], question: Sentence, limit: number): number {
  let start = question.start;
  let inList = question.kind === "item";
  for (const sentence of sentences.slice(0, sentences.indexOf(question)).reverse()) {
    const introducesList = inList && text[sentence.end - 1] === ":";
    if (sentence.start < limit || !(sentence.end === start || sentence.kind === "item" || introducesList)) break;
    inList = sentence.kind === "item";
    start = sentence.start;
  }
  return start;
}

/** Neither cut leaves half of a surrogate pair. */
function keepStart(text: string): string {
  return text.length <= MAX_CHARS ? text : `${text.slice(0, MAX_CHARS - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

function keepEnd(text: string): string {
  return text.length <= MAX_CHARS ? text : `…${text.slice(1 - MAX_CHARS).replace(/^[\udc00-\udfff]/, "")}`;
}
