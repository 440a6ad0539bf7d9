// The wasm splits and normalizes text with the JavaScript engine, and must give the native ids.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { open } from "weft";
import { storyText } from "../test-support/models.js";
import { weft } from "../test-support/native.js";
import { randomText } from "./random_text.js";

const runtime = await open({ device: "cpu" });
const scratch = fs.mkdtempSync(join(tmpdir(), "weft-"));
after(async () => {
  await runtime.close();
  fs.rmSync(scratch, { recursive: true });
});

const word = String.raw`[^\r\n\p{L}\p{N}]?`;
const endings = "(?i:'s|'t|'re|'ve|'m|'ll|'d)";
const rest = String.raw` ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;
const gpt2 = String.raw`'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`;
const splits = {
  "GPT-2": [gpt2],
  "Llama 3": [String.raw`${endings}|${word}\p{L}+|\p{N}{1,3}|${rest}`],
  Qwen: [String.raw`${endings}|${word}\p{L}+|\p{N}|${rest}`],
  SmolLM: [String.raw`\p{N}`, gpt2],
  "cased words": [
    String.raw`${word}[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{M}]+${endings}?|${rest}`,
  ],
  "possessive counts": [
    String.raw`'(?i:[sdmt]|ll)|${word}+\p{L}++|\p{N}++1|(?>\s+) |\s++$|\s*[\r\n]|\s`,
  ],
  "scripts, ranges and escapes": [
    String.raw`\p{Han}+|[\u3040-\u30ff]+|[!-/:-@\[-\]]\w|\d+?\d|\p{Greek}\P{^L}|\x{1F642}|[\t\v-]|\W\W`,
  ],
  "anchors and flags": [String.raw`^.|.$|\A..|..\z|(?<=a)b|(?i)[j-l]+|é|[^a-z]{3}`],
  "empty matches": [String.raw`\p{Lu}*`],
  "repeated groups": [String.raw`(?=(\d{3})+(?!\d))|(?:ab)+`],
};

/** Bytes, and each byte before a space. With a space added to each word, ids show every cut. */
function revealingTokenizer(patterns, normalizer = null) {
  let hidden = 256;
  const letters = Array.from({ length: 256 }, (_, byte) => {
    const visible = byte > 32 && (byte < 127 || byte > 160) && byte !== 173;
    return String.fromCodePoint(visible ? byte : hidden++);
  });
  const merges = letters.map((letter) => [letter, letters[32]]);
  const tokens = [...letters, ...merges.map((pair) => pair.join(""))];
  const split = (Regex) => ({ type: "Split", pattern: { Regex }, behavior: "Isolated" });
  const bytes = { type: "ByteLevel", add_prefix_space: true, use_regex: false };
  return JSON.stringify({
    normalizer,
    pre_tokenizer: { type: "Sequence", pretokenizers: [...patterns.map(split), bytes] },
    decoder: bytes,
    model: { type: "BPE", vocab: Object.fromEntries(tokens.map((t, id) => [t, id])), merges },
  });
}

// The package loads a tokenizer only with weights, and any will do.
const run = join(scratch, "run");
fs.writeFileSync(join(scratch, "story"), storyText(100));
weft(
  ...["train", "--data", join(scratch, "story"), "--out", run, "--cache-dir", scratch],
  ...["--arch", "gpt2", "--layers", 1, "--heads", 1, "--width", 8, "--context", 8, "--steps", 1],
  ...["--sample-tokens", 0],
);

async function load(tokenizer) {
  const folder = fs.mkdtempSync(join(scratch, "model-"));
  for (const file of ["config.json", "model.safetensors"]) {
    fs.copyFileSync(join(run, "last", file), join(folder, file));
  }
  fs.writeFileSync(join(folder, "tokenizer.json"), tokenizer);
  return { folder, model: await runtime.loadModel(folder) };
}

async function assertAsNative({ folder, model }, text) {
  fs.writeFileSync(join(folder, "text"), text);
  const expected = weft("tokenize", folder, "--file", join(folder, "text")).ids;
  const ids = await model.tokenize(text);
  const at = expected.findIndex((id, i) => id !== ids[i]);
  if (at >= 0) {
    const near = await model.detokenize(expected.slice(Math.max(at - 8, 0), at + 8));
    assert.fail(`token ${at} differs, near ${JSON.stringify(near)}`);
  }
  assert.equal(ids.length, expected.length);
}

for (const [name, patterns] of Object.entries(splits)) {
  test(`random text is cut as natively: ${name}`, async () => {
    const loaded = await load(revealingTokenizer(patterns));
    for (const seed of [1, 2]) await assertAsNative(loaded, randomText(seed, 8000));
  });
}

test("NFC equals the native one, over long runs of marks too", async () => {
  const loaded = await load(revealingTokenizer([gpt2], { type: "NFC" }));
  await assertAsNative(loaded, randomText(3, 10_000));
  const marks = "\u0301\u0323\u0344\u0334\u0345\u0f73\u0300\u05b0";
  await assertAsNative(loaded, `a${marks.repeat(20)}\u034f\u0bc6\u0bbe${marks.repeat(20)}b`);
});

// Quadratic work on any of these would take many minutes.
test("long runs take linear time", { timeout: 120_000 }, async () => {
  const { model } = await load(revealingTokenizer(splits["Llama 3"], { type: "NFC" }));
  for (const unit of ["a", " ", "\n", "7", "中", "\u0301\u0323"]) {
    const text = unit.repeat(400_000);
    assert.ok((await model.tokenize(text)).length >= 200_000);
  }
});

test("GPT-2's tokenizer gives the known ids", async () => {
  const name = "openai-community/gpt2";
  weft("tokenize", name, "--text", "a"); // downloads it
  const { path } = weft("models").find((model) => model.name === name);
  const loaded = await load(fs.readFileSync(join(path, "tokenizer.json")));
  const { model } = loaded;
  for (const [text, ids] of [
    ["a   b", [64, 220, 220, 275]],
    ["a\n\nb", [64, 198, 198, 65]],
    ["a\n\n", [64, 628]],
    ["naïve 中", [2616, 38776, 220, 40792]],
    ["x\u00a0y", [87, 1849, 88]],
    ["e\u0301", [68, 136, 223]],
    ["a<|endoftext|>b", [64, 50256, 65]],
    ["####", [4242]],
    ["1234567", [10163, 2231, 3134]],
    ["🙂", [8582, 25081]],
    ["\ufeffa", [171, 119, 123, 64]],
    ["a".repeat(400_000), Array(100_000).fill(24794)],
  ]) {
    assert.deepEqual(await model.tokenize(text), ids);
    if (!text.startsWith("\ufeff")) assert.equal(await model.detokenize(ids), text);
  }
  const plain = await model.tokenize("a<|endoftext|>b", { special: false });
  assert.deepEqual(plain, [64, 27, 91, 437, 1659, 5239, 91, 29, 65]);
  assert.equal(await model.detokenize([8582]), "\ufffd");
  await assertAsNative(loaded, randomText(4, 10_000));
});

test("a pattern with no equal in RegExp is refused by name", async () => {
  for (const [pattern, named] of [
    [String.raw`a\R`, String.raw`\R`],
    [String.raw`(a)\1`, String.raw`\1`],
    [String.raw`[a\S]`, String.raw`\S inside a class`],
    ["(?x)a", "(?x"],
    ["(a+)+b", "a repeated group"],
    ["(?<=a++)b", "lookbehind"],
    ["(a", "unclosed"],
    ["[a", "unclosed"],
    ["(".repeat(300), "250 deep"],
    [String.raw`\p{Elvish}`, "does not compile"],
  ]) {
    await assert.rejects(load(revealingTokenizer([pattern])), (error) => {
      assert.equal(error.code, "unsupported");
      assert.ok(error.message.includes(named), error.message);
      return true;
    });
  }
});
