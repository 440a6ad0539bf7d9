import { signal } from "@preact/signals";

/** What screen readers are told next. Streams set it as they end, and not for each token. */
export const announcement = signal("");
