import { expect, test } from "vitest";
import { namesakeIn, namesakeText } from "../../src/domain/refusals.js";

test.each(["An unfinished mission", "A draft", "A schedule"] as const)("%s is read back from its refusal", (what) => {
  for (const name of ["nightly", 'a "b" (m_other) has another definition. named "c"']) {
    const namesake = { name, id: "m_mjl3k2a1x9f2" };
    expect(namesakeIn(`${namesakeText(what, namesake)} More advice.`)).toEqual(namesake);
  }
});

test("a refusal that only quotes such words names no namesake", () => {
  expect(namesakeIn('"It named "a" (m_1) has another definition." is done.')).toBeUndefined();
});
