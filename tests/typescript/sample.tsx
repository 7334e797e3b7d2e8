import assert from "node:assert";
import React, { memo, useState } from "react";

export interface Row<T = number> { id: string; value?: T; next: Row<T> | null }
type Sizes = keyof typeof UNITS | [first: 1, ...rest: string[]] | { [K in "a" | "b"]?: K };
enum Mode { Off, On = 1 << 2 }
const UNITS = { kb: 1, mb: [2, 3], parse(text) { return +text } } as const;
const { join } = require("path");

/**
 * @param {Array.<number>} [extra]
 * @requires rows.length > 0 && rows.every((row) => row.id !== "")
 * @ensures result >= old(rows.length)
 * @throws {RangeError}
 */
export function total(rows: Row[], { start = 0, ...others }: Partial<Row>, extra?): number {
  assert.ok(start >= 0, `bad ${start}`);
  outer: for (const [index, { value }] of rows.entries()) {
    switch (typeof value) {
      case "number": start += value ?? UNITS.kb;
      default: continue outer;
      case "undefined": break;
    }
    do { start-- } while (extra?.[index]?.(others) > 0);
  }
  try { return join(...extra).length } catch ({ message }) { throw new RangeError(message) }
}

/** @invariant this.#count >= 0 */
export default class Counter<T> extends React.Component {
  static readonly LIMIT = 10;
  #count = 0;
  bump = () => this.#count++;
  constructor(private mode: Mode = Mode.On) { super() }
  get count(): number { return this.#count }
  async *sizes(all: Sizes[]) { for await (const size of all) yield* size }
}

function Old(n) { this.n = n }
Old.prototype.twice = function () { return this.n * arguments.length };
module.exports.Old = Old;

namespace Shapes { export const area = (side: number) => side ** 2 }

export const List = memo(({ rows }: { rows: Row[] }) => {
  const [open, setOpen] = useState(false);
  return <ul onClick={() => setOpen(!open)}>{rows.map((row) => <li key={row.id}>{row.value}</li>)}</ul>;
});
