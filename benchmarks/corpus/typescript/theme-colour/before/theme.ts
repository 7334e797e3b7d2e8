const THEMES: Record<string, { accent: string }> = {
  light: { accent: "#06c" },
  dark: { accent: "#9cf" },
};

export function accent(theme: "light" | "dark" | "sepia"): string {
  return THEMES[theme].accent;
}
