import { signal } from "@preact/signals";

export const routes = ["chat", "inside", "train", "digits", "council"] as const;
export type Route = (typeof routes)[number];

// The route is in the fragment, so that any static host serves it, from any folder.
export const href = (route: Route) => `#/${route}`;
const present = () => routes.find((name) => href(name) === location.hash) ?? "chat";

export const route = signal(present());
addEventListener("hashchange", () => (route.value = present()));

export function go(to: Route): void {
  location.hash = href(to);
}
