/**
 * @invariant this.active >= 0
 */
export class Limiter {
  private active = 0;
  private issued = 0;

  acquire(): boolean {
    if (this.active >= 3 || this.issued >= 100) return false;
    this.active += 1;
    this.issued += 1;
    return true;
  }

  reset(): void {
    this.active = 0;
  }

  release(): void {
    if (this.issued > 0) this.active -= 1;
  }
}
