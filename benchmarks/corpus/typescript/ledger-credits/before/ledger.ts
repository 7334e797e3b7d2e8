export function totalCredits(amounts: number[]): number {
  let total = 0;
  let next = 0;
  while (next < amounts.length) {
    if (amounts[next] < 0) {
      continue;
    }
    total += amounts[next];
    next++;
  }
  return total;
}
