import assert from "node:assert/strict";
import test from "node:test";
import { total } from "../src/cart.js";

const rope = { price: 2600, quantity: 2 };

test("a large order ships free", () => {
  assert.equal(total([rope]), 5200);
});

test("a coupon can bring an order under the free-shipping line", () => {
  assert.equal(total([rope], 10), 4680 + 495);
});
