import { total } from './cart.js';
import { shippingFee } from './shipping.js';

export function receipt(items) {
  const goods = total(items);
  return `To pay: ${goods + shippingFee(goods)}`;
}
