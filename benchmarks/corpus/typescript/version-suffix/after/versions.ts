const VERSION = /^(\d+)\.(\d+)(?:-([a-z]+))?$/;

export function channel(version: string): string {
  const parts = VERSION.exec(version);
  if (parts === null) return "invalid";
  return (parts[3] ?? "stable").toUpperCase();
}
