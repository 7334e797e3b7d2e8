export function withDefault<T extends object, V>(settings: T, key: string, value: V): object {
  if (!settings) return {};
  if (value === undefined) return settings;
  return { ...settings, [key]: value };
}
