import { prose } from "./markdown.mjs";

const MEMBER =
  /^ {2}(?:\/\*\* (?<description>.*) \*\/\n {2})?"?(?<type>[\w:]+)"?: (?<data>\{\n[\s\S]*?\n {2}\}|.*);$/gm;

/**
 * Every event, as Markdown, from the text of `EventMap`, whose comments are also what editors show. It throws on an
 * event that has none. `schemas` has those of the imported types that an event's data includes.
 */
export function eventReference(source, schemas) {
  const [map] = /^export interface EventMap \{$.*?^\}$/ms.exec(source);
  const fieldsOf = (data) =>
    data.split(" & ").flatMap((part) => {
      const literal = part.startsWith("{") ? part : new RegExp(`^type ${part} = (.*);$`, "m").exec(source)?.[1];
      if (literal) return literal.match(/\w+\??(?=:)/g);
      const { shape } = schemas[`${part.toLowerCase()}Schema`];
      return Object.entries(shape).map(([name, field]) => (field.safeParse(undefined).success ? `${name}?` : name));
    });
  const lines = [...map.matchAll(MEMBER)].map(({ groups: { type, description, data } }) => {
    if (!description) throw new Error(`The event ${type} has no description. Put a comment of one line above it.`);
    return `- \`${type}\` (${fieldsOf(data).join(", ")}): ${prose(description)}`;
  });
  return lines.join("\n");
}
