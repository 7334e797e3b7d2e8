export function createLapTimer() {
  let laps: number[] = [];
  return {
    record(seconds: number) {
      laps.push(seconds);
    },
    reset() {
      laps = [];
    },
    improvement(): number {
      if (laps.length < 2) return 0;
      return (laps[0] - laps[laps.length - 1]) / (laps.length - 1);
    },
  };
}
