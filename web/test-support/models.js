// Tiny models for the tests, which the native command trains on generated text.
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { root, weft, weftProgram } from "./native.js";

/** Seeded sentences such as "The fox finds the red boat.", a few to a line. */
export function storyText(sentences = 1500, seed = 1) {
  let state = seed;
  const pick = (choices) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return choices[Math.floor((state / 2 ** 32) ** 2 * choices.length)];
  };
  const sentence = () => {
    const who = pick(["fox", "owl", "weaver", "child", "miller"]);
    const does = pick(["finds", "paints", "carries", "mends"]);
    const what = `${pick(["red", "old", "quiet"])} ${pick(["boat", "loom", "café", "lantern"])}`;
    return `The ${who} ${does} the ${what}.${pick([" ", " ", "\n"])}`;
  };
  return Array.from({ length: sentences }, sentence).join("");
}

export const chatTemplate =
  "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}" +
  "{% if add_generation_prompt %}assistant: {% endif %}";

function makeModels(folder) {
  const data = join(folder, "text.txt");
  fs.writeFileSync(data, storyText());
  for (const arch of ["gpt2", "llama"]) {
    const run = join(folder, `${arch}-run`);
    weft(
      ...["train", "--data", data, "--out", run, "--arch", arch, "--tokenizer", "bpe:300"],
      ...["--layers", 2, "--heads", 2, "--width", 64, "--context", 128, "--batch", 2],
      ...["--steps", 150, "--lr", 0.004, "--warmup", 10, "--eval-every", 0, "--sample-tokens", 0],
      ...["--cache-dir", join(run, "tokens")],
    );
    fs.mkdirSync(join(folder, arch));
    for (const file of fs.readdirSync(join(run, "last"))) {
      if (/^(optimizer|trainer)\./.test(file)) continue;
      fs.copyFileSync(join(run, "last", file), join(folder, arch, file));
    }
    fs.rmSync(run, { recursive: true });
  }
  fs.writeFileSync(join(folder, "llama", "chat_template.jinja"), chatTemplate);
  weft("quantize", join(folder, "llama"), "--type", "q8_0", "--out", join(folder, "llama.gguf"));
}

/**
 * Paths, all inside `folder`: `gpt2` is a safetensors folder with no chat template, `llama` a Q8_0
 * GGUF file with one, and `text` what they learned. Both have 2 layers, 2 heads and a context of
 * 128. They are made once for each build of the command; leave them as they are.
 */
export function tinyModels() {
  const key = createHash("sha256")
    .update(fs.readFileSync(new URL(import.meta.url)))
    .update(String(fs.statSync(weftProgram).mtimeMs))
    .digest("hex");
  const parent = join(root, "build", "web-test-models");
  const folder = join(parent, key.slice(0, 12));
  if (!fs.existsSync(folder)) {
    fs.mkdirSync(parent, { recursive: true });
    const draft = fs.mkdtempSync(`${folder}-`);
    try {
      makeModels(draft);
      fs.renameSync(draft, folder);
    } catch (error) {
      fs.rmSync(draft, { recursive: true });
      if (!fs.existsSync(folder)) throw error; // else another test made them meanwhile
    }
  }
  const inside = (name) => join(folder, name);
  return { folder, gpt2: inside("gpt2"), llama: inside("llama.gguf"), text: inside("text.txt") };
}
