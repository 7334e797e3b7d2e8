export function valueOf(pair: string): string {
  if (pair === "") return "";
  const [, value] = pair.split("=");
  return value.trim();
}
