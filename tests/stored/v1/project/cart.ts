export function cheapest(prices: number[]): number {
  return prices.reduce((a, b) => Math.min(a, b));
}
