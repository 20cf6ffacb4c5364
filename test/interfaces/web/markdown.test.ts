import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { render } from "../../../src/interfaces/web/markdown/render.js";

test("as a summary, Markdown is running text, and its HTML stays text", () => {
  const html = renderToStaticMarkup(
    render("## Port\n\nWhich **one**, [here](https://a.test) <b>?\n\n- `80`\n- 8080", true),
  );
  expect(html.replace(/\s+/g, " ").trim()).toBe(
    "Port Which <strong>one</strong>, here &lt;b&gt;? <code>80</code> 8080",
  );
});
