import type { ComponentChildren } from "preact";
import { useEffect, useId, useRef } from "preact/hooks";

import type { Problem } from "../state/problem.ts";
import { Button } from "./button.tsx";
import { Icon } from "./icon.tsx";

interface Titled {
  title: string;
  children?: ComponentChildren;
}

export function PageHeader({ title, lead, children }: Titled & { lead?: string }) {
  return (
    <header class="page-header">
      <div>
        <h1>{title}</h1>
        {lead && <p>{lead}</p>}
      </div>
      {children}
    </header>
  );
}

export function Card({ title, aside, children }: Titled & { aside?: ComponentChildren }) {
  const id = useId();
  return (
    <section class="card stack" aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function Notice(props: { problem: Problem | undefined; children?: ComponentChildren }) {
  const { problem, children } = props;
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    element.current?.scrollIntoView({ block: "nearest" });
  }, [problem]);
  if (!problem) return null;
  return (
    <div class="notice" role="alert" ref={element}>
      <Icon name="alert" />
      <div>
        <strong>{problem.message}</strong>
        {problem.advice && <p>{problem.advice}</p>}
        {problem.detail && <p class="detail">{problem.detail}</p>}
        {children && <div class="row">{children}</div>}
      </div>
    </div>
  );
}

/** A modal dialog, which is open while it is rendered. */
export function Dialog({ title, onClose, children }: Titled & { onClose: () => void }) {
  const id = useId();
  const element = useRef<HTMLDialogElement>(null);
  useEffect(() => element.current?.showModal(), []);
  return (
    <dialog ref={element} aria-labelledby={id} onClose={onClose} closedby="any">
      <header>
        <h2 id={id}>{title}</h2>
        <Button kind="quiet" icon="close" label="Close" onClick={() => element.current?.close()} />
      </header>
      <div class="stack">{children}</div>
    </dialog>
  );
}

export function Stats({ items }: { items: Record<string, string | undefined> }) {
  return (
    <dl class="stats">
      {Object.entries(items).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value ?? "–"}</dd>
        </div>
      ))}
    </dl>
  );
}

/** `share` is from 0 to 1, or undefined while it is unknown. */
export function Progress({ label, share }: { label: string; share: number | undefined }) {
  return (
    <div
      class={share === undefined ? "meter unknown" : "meter"}
      role="progressbar"
      aria-label={label}
      aria-valuenow={share === undefined ? undefined : Math.round(share * 100)}
    >
      <i style={{ "--share": share }} />
    </div>
  );
}
