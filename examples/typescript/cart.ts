// Code that the type checker accepts. Three of these functions go wrong on an ordinary argument.

export interface Item {
  sku: string;
  cents: number;
}

export function priceOf(items: Item[], sku: string): number {
  return items.find((item) => item.sku === sku)!.cents;
}

export function averagePrice(totalCents: number, count: number): number {
  if (count < 0) throw new RangeError("count is negative");
  return totalCents / count;
}

// Free shipping, 0, is taken for a missing value.
export function withShipping(cents: number, shipping?: number): number {
  return cents + (shipping || 499);
}

// Proven: the test rules out the empty cart.
export function firstSku(items: Item[]): string {
  if (items.length === 0) return "";
  return items[0].sku;
}

/**
 * @requires low <= high
 * @ensures result >= low && result <= high
 */
export function clamp(quantity: number, low: number, high: number): number {
  return Math.min(Math.max(quantity, low), high);
}
