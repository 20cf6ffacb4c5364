import { ADDRESSED, DEMAND, PLEASANTRY, REQUEST, SIGN_OFF } from "./cues.js";
import { FOREIGN_REQUEST } from "./languages.js";
import type { Sentence } from "./sentences.js";

/** The sentences that may ask something of the reader, by a question mark or by their wording. */
export function askingSentences(sentences: readonly Sentence[]): Sentence[] {
  return sentences.filter(
    (sentence, index) =>
      !(index > 0 && PLEASANTRY.test(sentence.words)) && mayAsk(sentence, index === sentences.length - 1),
  );
}

function mayAsk({ words, kind, marked }: Sentence, last: boolean): boolean {
  if (kind === "shown") return marked && ADDRESSED.test(words);
  // A heading's question is answered by the section below it, unless it is put to the reader.
  if (kind === "heading" && marked) return last || ADDRESSED.test(words);
  if (marked || DEMAND.test(words)) return true;
  return REQUEST.test(words.replace(SIGN_OFF, "")) || FOREIGN_REQUEST.test(words);
}
