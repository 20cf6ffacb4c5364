import assert from "node:assert/strict";
import { test } from "node:test";
import { formatMoney } from "../src/money.js";

test("shows dollars and cents", () => {
  assert.equal(formatMoney(5), "$0.05");
  assert.equal(formatMoney(123456), "$1,234.56");
});

test("puts a refund's minus sign first", () => {
  assert.equal(formatMoney(-250), "-$2.50");
});
