import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";

import { Button } from "./button.tsx";

type OnFiles = (files: File[], folder?: string) => unknown;

/** The files directly in a folder. Those deeper down are other exports of a model, or git's. */
async function filesIn(folder: FileSystemDirectoryEntry): Promise<File[]> {
  const reader = folder.createReader();
  const entries: FileSystemEntry[] = [];
  for (;;) {
    const some = await new Promise<FileSystemEntry[]>((...settle) => reader.readEntries(...settle));
    if (some.length === 0) break;
    entries.push(...some);
  }
  const files = entries.filter((entry): entry is FileSystemFileEntry => entry.isFile);
  return Promise.all(files.map((entry) => new Promise<File>((...settle) => entry.file(...settle))));
}

async function receive({ items, files }: DataTransfer, onFiles: OnFiles): Promise<void> {
  const entry = items[0]?.webkitGetAsEntry();
  if (!entry?.isDirectory) return void onFiles([...files]);
  // A folder that cannot be read counts as empty, which the page then says.
  onFiles(await filesIn(entry as FileSystemDirectoryEntry).catch(() => []), entry.name);
}

export const carriesFiles = (event: DragEvent) => event.dataTransfer?.types.includes("Files");

export function DropZone(props: { class?: string; onFiles: OnFiles; children: ComponentChildren }) {
  const over = useSignal(false);
  return (
    <div
      class={`drop-zone ${props.class ?? ""}`}
      data-over={over.value || undefined}
      onDragOver={(event) => (over.value = carriesFiles(event) ?? false)}
      onDragLeave={() => (over.value = false)}
      onDrop={(event) => {
        over.value = false;
        if (event.dataTransfer && carriesFiles(event))
          void receive(event.dataTransfer, props.onFiles);
      }}
    >
      {props.children}
    </div>
  );
}

export function FileButton(props: {
  picks: "file" | "files" | "folder";
  kind?: "plain" | "quiet";
  onFiles: OnFiles;
  children: ComponentChildren;
}) {
  const input = useRef<HTMLInputElement>(null);
  const folder = props.picks === "folder";
  return (
    <>
      <Button
        kind={props.kind}
        icon={folder ? "folder" : "file"}
        onClick={() => input.current?.click()}
      >
        {props.children}
      </Button>
      <input
        ref={input}
        type="file"
        hidden
        multiple={props.picks === "files"}
        {...(folder && { webkitdirectory: true })}
        onChange={({ currentTarget }) => {
          const picked = [...(currentTarget.files ?? [])];
          currentTarget.value = ""; // so that the same file can be picked again
          if (!picked[0]) return;
          props.onFiles(picked, folder ? picked[0].webkitRelativePath.split("/")[0] : undefined);
        }}
      />
    </>
  );
}
