export function averager(size) {
  const recent = [];
  return function (...samples) {
    recent.push(...samples);
    const window = recent.slice(-size);
    if (window.length === 0) return 0;
    return window.reduce((sum, each) => sum + each, 0) / window.length;
  };
}
