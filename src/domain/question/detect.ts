export type QuestionVerdict = "question" | "ambiguous" | "completion";

/** Says whether an agent's message waits for an answer. */
export function detectQuestion(text: string): QuestionVerdict {
  if (typeof text !== "string") throw new TypeError("detectQuestion takes the message as a string.");
  const tail = text.slice(-4000).trim();
  if (/[?？]$/.test(tail) && !/want me to|would you like/i.test(tail)) return "question";
  return /[?？]|\b(?:please|let me know|confirm|waiting)\b/i.test(tail) ? "ambiguous" : "completion";
}
