/** The part of a message that asks. */
export function extractQuestion(text: string): string {
  return text.trim().slice(-1000);
}
