import assert from 'node:assert/strict';
import { test } from 'node:test';
import { total } from '../src/cart.js';

test('an empty cart costs nothing', () => {
  assert.equal(total([]), 0);
});

test('each item counts as often as its quantity', () => {
  const items = [
    { name: 'tea', price: 4, quantity: 3 },
    { name: 'mug', price: 9, quantity: 1 },
  ];
  assert.equal(total(items), 21);
});
