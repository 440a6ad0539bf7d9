import { useSignal } from "@preact/signals";
import type { FunctionComponent } from "preact";
import { useEffect, useRef } from "preact/hooks";

import { ChatPage } from "./pages/chat/page.tsx";
import { CouncilPage } from "./pages/council/page.tsx";
import { building } from "./pages/council/state.ts";
import { DigitsPage } from "./pages/digits/page.tsx";
import { learning } from "./pages/digits/state.ts";
import { InsidePage } from "./pages/inside/page.tsx";
import { SettingsDialog } from "./pages/settings.tsx";
import { TrainPage } from "./pages/train/page.tsx";
import { running } from "./pages/train/state.ts";
import { announcement } from "./state/announcement.ts";
import type { Job } from "./state/job.ts";
import { loading } from "./state/model.ts";
import { href, type Route, route, routes } from "./state/route.ts";
import { deviceLabel, start, status } from "./state/runtime.ts";
import { changeSettings } from "./state/settings.ts";
import { Button } from "./ui/button.tsx";
import { carriesFiles } from "./ui/files.tsx";
import { Icon } from "./ui/icon.tsx";
import { Notice } from "./ui/panels.tsx";

/** `job` is the page's long work, which goes on while another page is shown. */
const pages: Record<Route, { title: string; Page: FunctionComponent; job?: Job }> = {
  chat: { title: "Chat", Page: ChatPage, job: loading },
  inside: { title: "Inside", Page: InsidePage },
  train: { title: "Train", Page: TrainPage, job: running },
  digits: { title: "Digits", Page: DigitsPage, job: learning },
  council: { title: "Council", Page: CouncilPage, job: building },
};

// A file dropped beside its target would otherwise replace the page, and all the work in it.
for (const type of ["dragover", "drop"] as const) {
  addEventListener(type, (event) => {
    if (carriesFiles(event)) event.preventDefault();
  });
}

addEventListener("beforeunload", (event) => {
  if (routes.some((name) => pages[name].job?.busy.value)) event.preventDefault();
});

function Navigation() {
  return (
    <nav aria-label="Pages">
      {routes.map((name) => (
        <a key={name} href={href(name)} aria-current={name === route.value ? "page" : undefined}>
          <Icon name={name} />
          {pages[name].title}
          {pages[name].job?.busy.value && <i class="working" role="img" aria-label="(working)" />}
        </a>
      ))}
    </nav>
  );
}

function Device() {
  const open = useSignal(false);
  const now = status.value;
  const idle = now.kind === "opening" ? "Starting…" : "No device";
  return (
    <>
      <button
        type="button"
        class={`button quiet device ${now.kind}`}
        onClick={() => (open.value = true)}
      >
        <span>{now.kind === "ready" ? deviceLabel(now.device) : idle}</span>
        <span class="unseen">Settings</span>
        <Icon name="settings" />
      </button>
      {open.value && <SettingsDialog onClose={() => (open.value = false)} />}
    </>
  );
}

function Halted() {
  const now = status.value;
  if (!("problem" in now)) return null;
  const takeCpu = () => {
    changeSettings({ device: "cpu" });
    start();
  };
  return (
    <Notice problem={now.problem}>
      <Button kind="primary" onClick={now.kind === "no-gpu" ? takeCpu : start}>
        {now.kind === "no-gpu" ? "Use the CPU" : "Start again"}
      </Button>
    </Notice>
  );
}

export function App() {
  const { title, Page } = pages[route.value];
  const main = useRef<HTMLElement>(null);
  const shown = useRef(title);
  useEffect(() => {
    document.title = `${title} · Weft`;
    if (shown.current === title) return;
    shown.current = title;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [title]);

  return (
    <div class="shell">
      <header class="rail">
        <a class="brand" href={href("chat")}>
          <img src="./icon.svg" alt="" width="26" height="26" />
          Weft
        </a>
        <Navigation />
        <p class="hint">Models run in this tab. Your text never leaves it.</p>
        <Device />
      </header>
      <main ref={main} tabIndex={-1} aria-label={title}>
        <Halted />
        <fieldset class="page" role="presentation" disabled={"problem" in status.value}>
          <Page />
        </fieldset>
      </main>
      <div class="unseen" role="status">
        {announcement}
      </div>
    </div>
  );
}
