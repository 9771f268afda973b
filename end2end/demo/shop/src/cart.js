const SHIPPING = 495;
const FREE_SHIPPING_FROM = 5000;

export function subtotal(items) {
  return items.reduce((sum, item) => sum + item.price * item.quantity, 0);
}

export function total(items, percentOff = 0) {
  const goods = subtotal(items);
  const discount = Math.round((goods * percentOff) / 100);
  const shipping = goods >= FREE_SHIPPING_FROM ? 0 : SHIPPING;
  return goods - discount + shipping;
}
