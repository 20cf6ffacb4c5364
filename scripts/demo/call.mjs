/** A scripted reply that calls one tool. */
export function call(name, args, text) {
  return { text, calls: [{ name, args }] };
}
