import { askingSentences } from "./asking.js";
import { ADDRESSED, CARRIES_ON, DECISION, DEMAND, EXTRA, FINISHED, INTERROGATIVE, MUSING, OFFER } from "./cues.js";
import { FOREIGN_DECISION, FOREIGN_EXTRA } from "./languages.js";
import { readSentences, type Sentence } from "./sentences.js";

export type QuestionVerdict = "question" | "ambiguous" | "completion";

/** Up to this much prose, a message is little more than its question. */
const SHORT_CHARS = 400;
/** Room after a question for a recommendation or a reason. Its options do not count. */
const TRAILING_CHARS = 200;

/**
 * Says whether an agent's message waits for an answer. `question` and `completion` are meant to be acted on;
 * `ambiguous` is for a model to settle, and is the verdict whenever there is doubt. Of a very long message, only the
 * first 4,000 and the last 16,000 characters are read.
 * @throws TypeError when `text` is not a string.
 */
export function detectQuestion(text: string): QuestionVerdict {
  const sentences = readSentences(text);
  const asking = askingSentences(sentences);
  if (asking.length === 0) return "completion";
  const closing = closingSentences(sentences);
  const message = {
    short: proseLength(sentences) <= SHORT_CHARS,
    finished: sentences.some(({ words, marked }) => !marked && (FINISHED.test(words) || FOREIGN_EXTRA.test(words))),
    musing: sentences.some(({ words }) => MUSING.test(words)),
  };
  const candidates = asking.filter((sentence) => closing.has(sentence));
  if (candidates.some(({ words, marked }) => marked && EXTRA.test(words))) return "ambiguous";
  return candidates.some((sentence) => clearlyAsks(sentence, message)) ? "question" : "ambiguous";
}

/** The sentences that the message ends on: little follows them, and in it the agent does not carry on by itself. */
function closingSentences(sentences: readonly Sentence[]): Set<Sentence> {
  const closing = new Set<Sentence>();
  let trailing = 0;
  for (const sentence of sentences.toReversed()) {
    closing.add(sentence);
    if (sentence.kind === "heading") break;
    if (sentence.marked || sentence.kind === "item") continue;
    trailing += sentence.words.length;
    if (trailing > TRAILING_CHARS || CARRIES_ON.test(sentence.words)) break;
  }
  return closing;
}

function clearlyAsks(
  { words, kind, marked }: Sentence,
  { short, finished, musing }: { short: boolean; finished: boolean; musing: boolean },
): boolean {
  if (kind === "shown" || kind === "heading") return false;
  if (DEMAND.test(words)) return !/\bif\b/.test(words) && (marked || (short && !finished));
  if (!marked || (musing && !/\byou\b/.test(words))) return false;
  if (kind === "item" && !ADDRESSED.test(words)) return false;
  if (DECISION.test(words)) return !(OFFER.test(words) && (finished || !short)) || asksBeforeWork(words, finished);
  if (!short || finished) return false;
  return INTERROGATIVE.test(words) || (FOREIGN_DECISION.test(words) && !FOREIGN_EXTRA.test(words));
}

/** A choice that is worded like an offer still blocks the agent when no work is reported as finished. */
function asksBeforeWork(words: string, finished: boolean): boolean {
  return !finished && /^(?:which|should)\b/.test(words);
}

function proseLength(sentences: readonly Sentence[]): number {
  return sentences.reduce((sum, { words, kind }) => sum + (kind === "item" ? 0 : words.length), 0);
}
