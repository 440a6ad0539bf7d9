import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";

/** Results, which come into view for each new `subject`. On a phone they lie below their form. */
export function Reveal({ subject, children }: { subject: unknown; children: ComponentChildren }) {
  const element = useRef<HTMLDivElement>(null);
  const seen = useRef(subject);
  useEffect(() => {
    const top = element.current?.getBoundingClientRect().top ?? 0;
    const hidden = top < 0 || top > innerHeight / 2;
    if (subject && subject !== seen.current && hidden) element.current?.scrollIntoView();
    seen.current = subject;
  }, [subject]);
  return (
    <div class="stack results" ref={element}>
      {children}
    </div>
  );
}
