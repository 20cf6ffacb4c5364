import fc from "fast-check";
import stringWidth from "string-width";
import { expect, it } from "vitest";
import { render } from "../../../src/interfaces/cli/lines.js";
import { Pager } from "../../../src/interfaces/tui/scroll.js";
import { wrap } from "../../../src/interfaces/tui/text.js";

it("wraps to the width and loses nothing but spaces", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "word", " ", "漢", "👩‍💻", "e\u0301", "\t"), maxLength: 40 });
  fc.assert(
    fc.property(text, text, fc.integer({ min: 6, max: 40 }), (first, second, columns) => {
      const rows = wrap([first, { text: second, tone: "dim" }], columns).map((row) => render(row, false));
      expect(Math.max(...rows.map((row) => stringWidth(row)))).toBeLessThanOrEqual(columns);
      expect(rows.join("").replace(/\s/g, "")).toBe((first + second).replace(/\s/g, ""));
    }),
    { seed: 1 },
  );
});

it("follows growing text, but holds still once scrolled back", () => {
  const pager = new Pager({ follows: true });
  const show = (text: string) => pager.show([[...text]], { columns: 9, rows: 2 }).map((row) => render(row, false));
  expect(show("abc")).toEqual(["b", "c"]);
  pager.press("up");
  expect(show("abcde")).toEqual(["a", "b"]);
  expect(pager.remark).toBe("3 more below");
  pager.press("end");
  expect(show("abcdef")).toEqual(["e", "f"]);
});
