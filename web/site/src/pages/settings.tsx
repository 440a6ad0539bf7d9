import { signal, useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";

import { Job } from "../state/job.ts";
import { runtime, start, status } from "../state/runtime.ts";
import { changeSettings, settings } from "../state/settings.ts";
import { Button } from "../ui/button.tsx";
import { bind, Form, NumberField, Segments } from "../ui/fields.tsx";
import { bytes } from "../ui/format.ts";
import { Dialog, Notice } from "../ui/panels.tsx";

const clearing = new Job();
const cleared = signal(false);

const clearDownloads = () =>
  clearing.run(async () => {
    await (await runtime()).clearCache();
    cleared.value = true;
  });

function DeviceInUse() {
  const used = useSignal<number>();
  const now = status.value;
  useEffect(() => {
    runtime()
      .then((weft) => weft.memory())
      .then(
        ({ deviceBytes }) => (used.value = deviceBytes),
        () => (used.value = undefined),
      );
  }, [now, used]);
  if (now.kind !== "ready") return null;
  return (
    <p class="hint">
      Running on {now.device.kind === "cpu" ? "the CPU" : now.device.name}
      {used.value !== undefined && `, with ${bytes(used.value)} in use`}.
    </p>
  );
}

export function SettingsDialog({ onClose }: { onClose: () => void }) {
  const { theme, device, memoryLimit } = settings.value;
  const draft = useSignal({ device, memoryLimit });
  const changed = draft.value.device !== device || draft.value.memoryLimit !== memoryLimit;
  useEffect(() => () => void (cleared.value = false), []);
  return (
    <Dialog title="Settings" onClose={onClose}>
      <section class="stack setting">
        <h3>Theme</h3>
        <Segments
          label="Theme"
          options={{ system: "System", light: "Light", dark: "Dark" }}
          value={theme}
          onChange={(theme) => changeSettings({ theme })}
        />
      </section>
      <Form
        class="stack setting"
        onSubmit={() => {
          if (!changed) return;
          changeSettings(draft.value);
          start();
        }}
      >
        <h3>Device</h3>
        <DeviceInUse />
        <div class="row ends">
          <Segments
            label="Device"
            options={{ gpu: "GPU", cpu: "CPU" }}
            {...bind(draft, "device")}
          />
          <NumberField
            label="Memory limit, MB"
            empty="none"
            fractional
            min={0.1}
            max={1e6}
            {...bind(draft, "memoryLimit")}
          />
          <Button kind="primary" disabled={!changed}>
            Apply
          </Button>
        </div>
        {changed && (
          <p class="hint">This starts Weft again, so loaded and trained models are dropped.</p>
        )}
      </Form>
      <section class="stack setting">
        <h3>Downloads</h3>
        <p class="hint">
          The browser keeps the models that you download, so that they load quickly next time.
        </p>
        <div class="row">
          <Button
            disabled={clearing.busy.value || status.value.kind !== "ready"}
            onClick={clearDownloads}
          >
            Clear downloads
          </Button>
          <span class="hint" role="status">
            {cleared.value && "Cleared."}
          </span>
        </div>
        <Notice problem={clearing.problem.value} />
      </section>
    </Dialog>
  );
}
