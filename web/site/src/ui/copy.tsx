import { useSignal } from "@preact/signals";

import { announcement } from "../state/announcement.ts";
import { Button } from "./button.tsx";

export function CopyButton({ text, label }: { text: string; label: string }) {
  const copied = useSignal<string>();
  if (!isSecureContext) return null; // which has no clipboard
  const copy = () =>
    navigator.clipboard.writeText(text).then(
      () => {
        copied.value = text;
        announcement.value = "Copied.";
      },
      () => (announcement.value = "The browser did not allow copying."),
    );
  return (
    <Button
      kind="quiet"
      icon={copied.value === text ? "check" : "copy"}
      label={label}
      onClick={copy}
    />
  );
}
