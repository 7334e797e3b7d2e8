import assert from "node:assert";

/**
 * @requires refunded >= 0 && refunded <= paid && paid <= 100000
 */
export function remainder(paid: number, refunded: number): number {
  const kept = paid - refunded;
  assert(paid - kept === refunded);
  return kept;
}
