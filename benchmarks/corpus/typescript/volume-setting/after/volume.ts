export function startVolume(saved: { volume?: number; muted?: boolean }): number {
  if (saved.muted) return 0;
  return saved.volume ?? 50;
}
