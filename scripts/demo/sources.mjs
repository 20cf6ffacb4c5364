// The code that the scripted model writes.

export const MONEY_DRAFT = `const digits = new Intl.NumberFormat("en-US", { minimumFractionDigits: 2 });

/** An amount in cents, shown in US dollars. */
export function formatMoney(cents) {
  return "$" + digits.format(cents / 100);
}
`;

export const MONEY_FIX = {
  oldText: `return "$" + digits.format(cents / 100);`,
  newText: `return (cents < 0 ? "-$" : "$") + digits.format(Math.abs(cents) / 100);`,
};

export const taxModule = (percent) => `const PERCENT = ${percent};

/** The sales tax on an amount, to the nearest cent. */
export function taxOn(cents) {
  return Math.round((cents * PERCENT) / 100);
}
`;

export const taxTest = (percent) => `import assert from "node:assert/strict";
import { test } from "node:test";
import { taxOn } from "../src/tax.js";

test("charges ${percent}%, in whole cents", () => {
  assert.equal(taxOn(10000), ${Math.round(percent * 100)});
  assert.ok(Number.isInteger(taxOn(199)));
});
`;

export const RECEIPT = `import { lineTotal, subtotal } from "./invoice.js";
import { formatMoney } from "./money.js";
import { taxOn } from "./tax.js";

/** A row for each line, then the subtotal, the tax and the total. */
export function receipt(lines) {
  const net = subtotal(lines);
  const tax = taxOn(net);
  return [
    ...lines.map((line) => row(\`\${line.quantity} x \${line.item}\`, lineTotal(line))),
    row("Subtotal", net),
    row("Tax", tax),
    row("Total", net + tax),
  ].join("\\n");
}

function row(label, cents) {
  return label.padEnd(24) + formatMoney(cents).padStart(12);
}
`;
