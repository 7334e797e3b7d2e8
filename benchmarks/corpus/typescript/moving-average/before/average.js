export function averager(size) {
  const recent = [];
  return function (...samples) {
    recent.push(...samples);
    const window = recent.slice(-size);
    return window.reduce((sum, each) => sum + each, 0) / window.length;
  };
}
