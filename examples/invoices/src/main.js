import { receipt } from "./receipt.js";

console.log(
  receipt([
    { item: "Standing desk", quantity: 2, price: 64900 },
    { item: "Lamp", quantity: 3, price: 3450 },
    { item: "Returned chair", quantity: 1, price: -18000 },
  ]),
);
