import assert from "node:assert/strict";
import { test } from "node:test";
import { lineTotal, subtotal } from "../src/invoice.js";

test("adds up the lines", () => {
  const lines = [
    { item: "Pen", quantity: 3, price: 150 },
    { item: "Pad", quantity: 1, price: 400 },
  ];
  assert.equal(subtotal(lines), 850);
});

test("refuses a fraction of a cent", () => {
  assert.throws(() => lineTotal({ item: "Pen", quantity: 1, price: 1.5 }), /whole cents/);
});
