import { computed, effect, signal } from "@preact/signals";

export interface Settings {
  theme: "system" | "light" | "dark";
  device: "gpu" | "cpu";
  /** In megabytes. */
  memoryLimit: number | undefined;
}

const key = "weft.settings.1";

function stored(): Partial<Record<keyof Settings, unknown>> {
  try {
    return { ...(JSON.parse(localStorage.getItem(key) ?? "{}") as object) };
  } catch {
    return {}; // storage is blocked, or holds something else
  }
}

const { theme, device, memoryLimit } = stored();

export const settings = signal<Settings>({
  theme: theme === "light" || theme === "dark" ? theme : "system",
  device: device === "cpu" ? "cpu" : "gpu",
  memoryLimit: typeof memoryLimit === "number" && memoryLimit > 0 ? memoryLimit : undefined,
});

export function changeSettings(changes: Partial<Settings>): void {
  settings.value = { ...settings.value, ...changes };
  try {
    localStorage.setItem(key, JSON.stringify(settings.value));
  } catch {
    // The settings then last for this visit.
  }
}

const darkQuery = matchMedia("(prefers-color-scheme: dark)");
const systemIsDark = signal(darkQuery.matches);
darkQuery.addEventListener("change", () => (systemIsDark.value = darkQuery.matches));

/** The theme in use. */
export const scheme = computed(() => {
  const { theme } = settings.value;
  if (theme !== "system") return theme;
  return systemIsDark.value ? "dark" : "light";
});

effect(() => {
  document.documentElement.dataset.theme = scheme.value;
});
