/** What one line costs, in cents. A line is `{ item, quantity, price }`, with its unit price in cents. */
export function lineTotal({ item, quantity, price }) {
  if (!Number.isInteger(price)) throw new RangeError(`The price of ${item} must be whole cents.`);
  return quantity * price;
}

/** What all the lines cost before tax, in cents. */
export function subtotal(lines) {
  return lines.reduce((sum, line) => sum + lineTotal(line), 0);
}
