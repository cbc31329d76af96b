import { signal } from "@preact/signals";

const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";

export const theme = signal(localStorage.getItem("theme") ?? preferred);

theme.subscribe((name) => {
  document.documentElement.dataset.theme = name;
});

export function toggleTheme() {
  theme.value = theme.value === "dark" ? "light" : "dark";
  localStorage.setItem("theme", theme.value);
}

/** A colour of the present theme, for canvases, which CSS does not reach. */
export const themeColour = (name: string) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
