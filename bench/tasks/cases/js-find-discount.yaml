kind: find
prompt: >-
  Discounts make prices go up. They should make them go down.
files:
  src/cart.js: |
    export function subtotal(items) {
      return items.reduce((sum, item) => sum + item.price * item.quantity, 0);
    }

    export function isEmpty(items) {
      return items.length === 0;
    }
  src/pricing.js: |
    export function applyDiscount(price, percent) {
      return price + (price * percent) / 100;
    }
  src/delivery.js: |
    export function deliveryFee(subtotal) {
      return subtotal > 100 ? 0 : 5;
    }
  src/format.js: |
    export function money(amount) {
      return `$${amount.toFixed(2)}`;
    }
  README.md: |
    # Shop

    A cart with discounts and delivery fees.
setup: |
  import { applyDiscount } from './src/pricing.js';
check: |
  assert.equal(applyDiscount(200, 10), 180);
hidden: |
  assert.equal(applyDiscount(50, 0), 50);
  assert.equal(applyDiscount(80, 50), 40);
solution:
  - path: src/pricing.js
    old: "price + ("
    new: "price - ("
