import { describe, expect, it } from "vitest";
import { extractQuestion } from "../../../src/domain/question/extract.js";

const REPORT = `${"The loader reads each record and hands it to the indexer. ".repeat(10)}\n\n`;

describe("extractQuestion", () => {
  it("returns a short message whole", () => {
    expect(extractQuestion("  I need the key.\n\nWhat is it?\n")).toBe("I need the key.\n\nWhat is it?");
  });

  it.each([
    ["code in the question", "Should I keep `a?.b` as it is?"],
    ["the options below", "Which queue should I use?\n\n1. Redis. It is deployed.\n2. SQS"],
    ["the options above", "There are these ways:\n- Redis\n- SQS\n\nWhich one?"],
    ["the rest of its line", "The port is taken. Which should I use? My pick is 8081."],
    ["several questions", "1. Is the old API in use?\n2. May I drop it?"],
    ["a request with no mark", "Please provide the host name."],
  ])("keeps %s and drops the report", (_kind, question) => {
    expect(extractQuestion(`${REPORT}${question}\n\n${REPORT}`)).toBe(question);
  });

  it("finds a question at either end of a very long message", () => {
    expect(extractQuestion(`Which port?\n\n${REPORT.repeat(500)}`)).toBe("Which port?");
    expect(extractQuestion(`${REPORT.repeat(500)}Which port?`)).toBe("Which port?");
  });

  it("cuts a long option list, not the question", () => {
    const result = extractQuestion(`Which table?\n${"- one more table\n".repeat(200)}`);
    expect(result).toMatch(/^Which table\?\n- one.*…$/s);
    expect(result).toHaveLength(1000);
  });

  it("returns the text when nothing asks, and only its end when it is long", () => {
    expect(extractQuestion(REPORT)).toBe(REPORT.trim());
    expect(extractQuestion("😀".repeat(2000))).toBe(`…${"😀".repeat(499)}`);
  });

  it("refuses what is not a string", () => {
    expect(() => Reflect.apply(extractQuestion, undefined, [null])).toThrow(/must be a string, but got null/);
  });
});
