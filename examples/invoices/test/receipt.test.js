import assert from "node:assert/strict";
import { test } from "node:test";
import { formatMoney } from "../src/money.js";
import { receipt } from "../src/receipt.js";
import { taxOn } from "../src/tax.js";

test("lists the lines, then the sums, with amounts aligned at column 36", () => {
  const lines = [
    { item: "Lamp", quantity: 2, price: 6000 },
    { item: "Returned bulb", quantity: 1, price: -2000 },
  ];
  assert.deepEqual(receipt(lines).split("\n"), [
    "2 x Lamp                     $120.00",
    "1 x Returned bulb            -$20.00",
    "Subtotal                     $100.00",
    `Tax${formatMoney(taxOn(10000)).padStart(33)}`,
    `Total${formatMoney(10000 + taxOn(10000)).padStart(31)}`,
  ]);
});
