import { expect, test } from "vitest";
import { render } from "../../../src/interfaces/cli/lines.js";
import { MarkdownStream, markdownLines, markdownSummary } from "../../../src/interfaces/cli/markdown.js";

const shown = (text: string, color = false) => markdownLines(text).map((line) => render(line, color));

test("headings, lists, tables, quotes and code lose their marks and keep their words", () => {
  const text = [
    "## Summary\n\nIt **adds** `a*b*c` to __init__.py, as [the spec](https://example.com/s) says.",
    "- one\n  - two\n- [x] three",
    "| a | b |\n|---|---|\n| long | 2 |",
    "> quoted",
    "```sh\nrm **/*.tmp\n```",
    "<b>raw</b> &amp; C:\\_dir",
  ].join("\n\n");
  expect(shown(text).join("\n")).toBe(
    [
      "Summary\n\nIt adds `a*b*c` to __init__.py, as the spec (https://example.com/s) says.",
      "• one\n  • two\n• [x] three",
      "a     b\nlong  2",
      "│ quoted",
      "  rm **/*.tmp",
      "<b>raw</b> &amp; C:\\_dir",
    ].join("\n\n"),
  );
});

test("only its own colours reach the terminal, and no nesting breaks it", () => {
  expect(shown("**a\x1b[2Jb** &#27;[2J", true)).toEqual(["\x1b[1mab\x1b[0m &#27;[2J"]);
  expect(shown(`${">".repeat(20_000)} deep`).join("")).toContain("deep");
});

test("a streamed reply comes out the same however it is divided, and plain words at once", () => {
  const text = "Hello **you** there\n- one\n  - `two`\n```\nx **y**\n```\n    rm *a* **b**\nBye";
  for (const size of [1, 3, text.length]) {
    const stream = new MarkdownStream();
    const pieces = (text.match(new RegExp(`.{1,${size}}`, "gs")) ?? []).map((piece) => stream.write(piece));
    const printed = [...pieces, [stream.end()]].map((lines) => lines.map((line) => render(line, false)).join("\n"));
    expect(printed.join("")).toBe("Hello you there\n• one\n  • `two`\n```\nx **y**\n```\n    rm *a* **b**\nBye");
  }
  expect(new MarkdownStream().write("Plain words **bo")).toEqual(["Plain words "]);
});

test("a summary is one line of words", () => {
  expect(markdownSummary("## Port\n\nWhich **one** for `a*b`?\n- 80\n- 8080", 80)).toBe(
    "Port Which one for `a*b`? • 80 • 8080",
  );
});
