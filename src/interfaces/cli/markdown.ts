// A model's Markdown as lines for a terminal. They are spans like any other, so its text cannot carry an escape sequence.
import { Lexer, type MarkedToken, type Token } from "marked";
import { oneLine } from "../../lib/text.js";
import { block, bold, dim, type Line, type Span, spansOf, type Tone, table, textOf } from "./lines.js";

/** Some texts take the parser a time that grows with the square of their length. A longer one is shown as it is. */
const MAX_LENGTH = 30_000;
/** Where a line stops being certain to come out as it is written. */
const MARKUP = /^[^\p{L}]|[*_`[<~\\!]/u;
const INDENTED_CODE = /^ {4}(?! *([-*+]|\d+\.) )/;

/** Code keeps its backticks and a link its address, so that nothing is lost where there is no colour. */
export function markdownLines(text: string, indent = ""): Line[] {
  if (text.length > MAX_LENGTH) return block(text, indent);
  try {
    return blocks(Lexer.lex(text.trimEnd())).map((line) => (line.length > 0 ? [indent, ...line] : ""));
  } catch {
    // It is nested deeper than the stack allows.
    return block(text, indent);
  }
}

/** Its words without their marks, on one line of at most `limit` characters. */
export function markdownSummary(text: string, limit: number): string {
  const lines = markdownLines(text.slice(0, limit * 8)).map((line) => spansOf(line).map(textOf).join(""));
  return oneLine(lines.join(" "), limit);
}

/** Renders a reply as it arrives. Plain words come out at once, and the rest of a line with markup once that ends. */
export class MarkdownStream {
  #line = "";
  #shown = 0;
  #fence: string | undefined;

  /** The pieces to print, with a line break between each two. */
  write(text: string): Line[] {
    const [first = "", ...rest] = text.split("\n");
    this.#line += first;
    const ended = rest.map((next) => {
      const line = this.end();
      this.#line = next;
      return line;
    });
    const markup = this.#line.search(MARKUP);
    const certain = this.#line.slice(this.#shown, markup < 0 ? undefined : markup);
    this.#shown += certain.length;
    return [...ended, certain];
  }

  /** What is left of the current line. */
  end(): Line {
    const [line, shown, fence] = [this.#line, this.#shown, this.#fence];
    [this.#line, this.#shown] = ["", 0];
    const mark = /^\s*(`{3,}(?=[^`]*$)|~{3,})/.exec(line)?.[1];
    if (mark && (!fence || mark.startsWith(fence))) {
      this.#fence = fence ? undefined : mark;
      return dim(line);
    }
    if (fence || INDENTED_CODE.test(line) || !MARKUP.test(line)) return line.slice(shown);
    const [rendered = line] = markdownLines(line.trimStart(), /^\s*/.exec(line)?.[0]);
    let skipped = shown;
    return spansOf(rendered).map((span) => {
      const text = textOf(span).slice(skipped);
      skipped = Math.max(0, skipped - textOf(span).length);
      return typeof span === "string" ? text : { ...span, text };
    });
  }
}

function blocks(tokens: Token[]): Span[][] {
  return (tokens as MarkedToken[]).flatMap((token): Span[][] => {
    switch (token.type) {
      case "space":
        return [[]];
      case "checkbox":
        return [];
      case "heading":
        return [...linesOf(inline(token.tokens, "bold")), ...(token.raw.endsWith("\n\n") ? [[]] : [])];
      case "paragraph":
      case "text":
        return linesOf(inline(token.tokens ?? [token]));
      case "code":
        return block(token.text, "  ").map((text) => [{ text, tone: "busy" }]);
      case "blockquote":
        return blocks(token.tokens).map((line) => [dim("│ "), ...line]);
      case "hr":
        return [[dim("───")]];
      case "list":
        return token.items.flatMap((item, at) => {
          const box = item.task ? `[${item.checked ? "x" : " "}] ` : "";
          const mark = token.ordered ? `${Number(token.start) + at}. ` : "• ";
          const [first = [], ...rest] = blocks(item.tokens);
          return [[mark + box, ...first], ...rest.map((line) => [" ".repeat(mark.length), ...line])];
        });
      case "table": {
        const plain = ({ tokens }: { tokens: Token[] }) => inline(tokens).map(textOf).join("");
        return table([token.header.map(plain).map(bold), ...token.rows.map((row) => row.map(plain))]).map(spansOf);
      }
      default:
        return block(token.raw).map((line) => [line]);
    }
  });
}

function inline(tokens: Token[], tone?: Tone): Span[] {
  const span = (text: string): Span => (tone ? { text, tone } : text);
  return (tokens as MarkedToken[]).flatMap((token): Span | Span[] => {
    switch (token.type) {
      case "strong":
      case "em":
        // In a text about code, `__init__` is a name, and `2*3*4` a product.
        return /^(__\w+__|\*\w\*)$/.test(token.raw) ? span(token.raw) : inline(token.tokens, "bold");
      case "codespan":
        return { text: token.raw, tone: "busy" };
      case "link":
      case "image":
        return token.raw.endsWith(")") || token.raw.endsWith("]")
          ? [...inline(token.tokens, tone), dim(` (${token.href})`)]
          : span(token.raw);
      case "br":
        return "\n";
      case "checkbox":
        return [];
      default:
        return span(token.raw);
    }
  });
}

function linesOf(spans: Span[]): Span[][] {
  const lines: Span[][] = [[]];
  for (const span of spans) {
    for (const [at, text] of textOf(span).split("\n").entries()) {
      if (at > 0) lines.push([]);
      lines.at(-1)?.push(typeof span === "string" ? text : { ...span, text });
    }
  }
  return lines;
}
