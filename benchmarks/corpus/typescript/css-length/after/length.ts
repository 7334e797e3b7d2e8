export function unitOf(length: string): string {
  const match = /^\d+(?<unit>px|em)?$/.exec(length);
  if (match === null) {
    return "";
  }
  return match.groups?.unit?.toUpperCase() ?? "";
}
