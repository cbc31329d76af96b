/** The URL is the app's state, so reloading, Back and a pasted link all restore what was on screen. */
import { signal } from "@preact/signals";

export type Page = "scenes" | "preview" | "open" | "run" | "lab" | "fit" | "evaluate" | "rooms";
export type Params = Record<string, string | undefined>;

export interface Route {
  page: string;
  params: Params;
}

// Browsers refuse a page that rewrites its URL at video rate.
const WRITE_INTERVAL_MS = 350;

function read(): Route {
  const [page, query] = location.hash.replace(/^#\/?/, "").split("?");
  return { page: page ?? "", params: Object.fromEntries(new URLSearchParams(query)) };
}

// A reload has taken its address before the page hears of it, so a change that was not yet written is left here.
const UNWRITTEN = "unwritten address";
const unwritten = sessionStorage.getItem(UNWRITTEN);
const [arrival] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
if (unwritten && arrival?.type === "reload") history.replaceState(null, "", unwritten);
sessionStorage.removeItem(UNWRITTEN);

export const route = signal(read());

export function queryOf(params: Params): string {
  const given = Object.entries(params).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return new URLSearchParams(given).toString().replaceAll("%2F", "/").replaceAll("%2C", ",");
}

export const href = (page: Page | string, params: Params = {}) => `#/${page}?${queryOf(params)}`.replace(/\?$/, "");

let cooling: number | undefined;

function write() {
  const hash = href(route.value.page, route.value.params);
  if (hash !== location.hash) history.replaceState(null, "", hash);
}

/** Goes somewhere that Back returns from. */
export function go(page: Page, params: Params = {}) {
  write();
  history.pushState(null, "", href(page, params));
  route.value = { page, params };
}

/** Changes the present place, leaving no step in the history. */
export function replace(page: Page, params: Params) {
  route.value = { page, params };
  if (cooling !== undefined) return;
  write();
  cooling = setTimeout(() => {
    cooling = undefined;
    write();
  }, WRITE_INTERVAL_MS);
}

addEventListener("popstate", () => {
  route.value = read();
});
addEventListener("beforeunload", () => {
  const stale = location.hash;
  write();
  if (location.hash !== stale && cooling !== undefined) sessionStorage.setItem(UNWRITTEN, location.hash);
});
addEventListener("click", write, { capture: true }); // before a link is followed
