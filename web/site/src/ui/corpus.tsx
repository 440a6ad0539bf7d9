import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";

import { Problem, toProblem } from "../state/problem.ts";
import { Button } from "./button.tsx";
import { type Bound, TextBox } from "./fields.tsx";
import { DropZone, FileButton } from "./files.tsx";
import { bytes, counted, whole } from "./format.ts";
import { Notice } from "./panels.tsx";

const mostBytes = 32e6;
/** A text area with more than this makes typing slow. */
const mostEditable = 200_000;

/** Unlike Blob.text(), FileReader follows a byte-order mark, so it reads UTF-16 too. */
function decode(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(reader.error ?? new Error(file.name));
    reader.readAsText(file);
  });
}

async function readTexts(files: File[]): Promise<string> {
  const size = files.reduce((sum, file) => sum + file.size, 0);
  if (size === 0) throw new Problem("There is no text in that", "Choose a plain text file.");
  if (size > mostBytes) {
    throw new Problem(
      "That is too much text",
      `It has ${bytes(size)}, and this page takes ${bytes(mostBytes)}.`,
    );
  }
  const texts = [];
  for (const file of files) {
    const text = await decode(file);
    if (text.includes("\0")) {
      throw new Problem("That is not a text file", `Save ${file.name} as plain text first.`);
    }
    texts.push(text.replace(/\r\n?/g, "\n"));
  }
  return texts.join("\n\n");
}

/** A text to train on: typed, pasted, picked or dropped. */
export function Corpus(props: Bound<string> & { label: string; children?: ComponentChildren }) {
  const { label, value, onChange } = props;
  const problem = useSignal<Problem>();
  const read = (files: File[]) => {
    problem.value = undefined;
    return readTexts(files).then(onChange, (error: unknown) => (problem.value = toProblem(error)));
  };
  const long = value.length > mostEditable;
  return (
    <DropZone class="corpus" onFiles={read}>
      <TextBox
        label={label}
        placeholder="Paste some text, or drop a file here"
        value={long ? value.slice(0, mostEditable / 10) : value}
        readOnly={long}
        onChange={onChange}
      />
      <div class="row tools">
        <span class="hint">
          {counted(value.length, "character")}
          {long && `; the first ${whole(mostEditable / 10)} are shown`}
        </span>
        <FileButton picks="files" kind="quiet" onFiles={read}>
          Open
        </FileButton>
        {value ? (
          <Button kind="quiet" onClick={() => onChange("")}>
            Clear
          </Button>
        ) : (
          props.children
        )}
      </div>
      <Notice problem={problem.value} />
    </DropZone>
  );
}
