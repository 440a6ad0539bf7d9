// What a 32-bit size_t and a stack of fixed size could break.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { open } from "weft";
import { tinyModels } from "../test-support/models.js";
import { nativeCompletion, weft } from "../test-support/native.js";

const runtime = await open({ device: "cpu" });
const scratch = fs.mkdtempSync(join(tmpdir(), "weft-"));
after(async () => {
  await runtime.close();
  fs.rmSync(scratch, { recursive: true });
});

/** Writes a sparse copy of a GGUF file, with `gap` bytes before its tensors. */
function copyWithGap(source, target, gap) {
  const bytes = fs.readFileSync(source);
  let headerEnd = 0;
  for (const { name } of weft("inspect", source).tensors) {
    const rankAt = bytes.indexOf(`\0${name}`) + 1 + name.length;
    const offsetAt = rankAt + 4 + 8 * bytes.readUInt32LE(rankAt) + 4;
    bytes.writeBigUInt64LE(bytes.readBigUInt64LE(offsetAt) + BigInt(gap), offsetAt);
    headerEnd = Math.max(headerEnd, offsetAt + 8);
  }
  const file = fs.openSync(target, "w");
  fs.writeSync(file, bytes, 0, headerEnd, 0);
  fs.writeSync(file, bytes, headerEnd, bytes.length - headerEnd, headerEnd + gap);
  fs.closeSync(file);
}

test("tensors are read from past 4 GiB of a file", async () => {
  const { llama } = tinyModels();
  const path = join(scratch, "far.gguf");
  copyWithGap(llama, path, 7 * 2 ** 30);
  const model = await runtime.loadModel(path);
  const expected = nativeCompletion(llama, "The fox", 12);
  const result = await model.generate(expected.promptTokens, { maxTokens: 12, temperature: 0 })
    .result;
  assert.deepEqual([...result.tokens], expected.tokens);
});

test("a template's endless recursion meets its limit before the stack's", async () => {
  const folder = join(scratch, "recursive");
  fs.cpSync(tinyModels().gpt2, folder, { recursive: true });
  const template = "{% macro f(n) %}{{ f(n + 1) | trim }}{% endmacro %}{{ f(0) }}";
  fs.writeFileSync(join(folder, "chat_template.jinja"), template);
  const model = await runtime.loadModel(folder);
  await assert.rejects(async () => (await model.chat()).send("Hello").result, /deep|recurs/);
  assert.ok((await model.tokenize("The fox")).length > 0);
});
