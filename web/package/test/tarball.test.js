// The package as a stranger gets it: packed, and installed outside the checkout.
import assert from "node:assert/strict";
import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { before, it } from "node:test";
import { fileURLToPath } from "node:url";
import { tinyModels } from "../../test-support/models.js";
import { nativeCompletion } from "../../test-support/native.js";
import { newFolder, run, runScript } from "./support.js";

const { llama } = tinyModels();
const project = newFolder();
const inWorkspace = (name) => fileURLToPath(import.meta.resolve(name));
const node = (...args) => run(process.execPath, args, { cwd: project });

const consumer = `
import { open, WeftError, type Completion } from "weft";

try {
  const runtime = await open({ device: "auto" });
  const model = await runtime.loadModel(${JSON.stringify(llama)});
  const completion: Completion = await model.generate("The fox", { maxTokens: 6 }).result;
  console.log(JSON.stringify([runtime.device.kind === "cpu", completion.tokens]));
  // @ts-expect-error A prompt is text or ids.
  await model.generate(5).result;
} catch (error) {
  if (!(error instanceof WeftError && error.code === "argument")) throw error;
}
`;

before(async () => {
  const packing = ["pack", "--silent", "--pack-destination", project];
  const tarball = await run("npm", packing, { cwd: dirname(import.meta.dirname) });
  writeFileSync(join(project, "package.json"), '{"private": true, "type": "module"}');
  const installing = ["install", "--offline", "--no-audit", "--prefix", project];
  await run("npm", [...installing, `./${tarball.trim()}`], { cwd: project });
});

it("has a README and the licence", () => {
  for (const file of ["README.md", "LICENSE"]) {
    assert.ok(existsSync(join(project, "node_modules/weft", file)), file);
  }
});

it("type-checks and generates, on the CPU and then with webgpu on the GPU", async () => {
  writeFileSync(join(project, "main.ts"), consumer);
  const flags = ["--strict", "--module", "nodenext", "--target", "es2022", "--skipDefaultLibCheck"];
  await node(inWorkspace("typescript/bin/tsc"), ...flags, "main.ts");
  const { tokens } = nativeCompletion(llama, "The fox", 6);
  assert.deepEqual(JSON.parse(await node("main.js")), [true, tokens]);

  const script =
    'import { open } from "weft"; await open().catch((e) => console.log(e.code, e.message));';
  assert.match(await runScript(script, project), /^no-gpu .*npm install webgpu/);

  symlinkSync(dirname(inWorkspace("webgpu")), join(project, "node_modules/webgpu"), "junction");
  assert.deepEqual(JSON.parse(await node("main.js")), [false, tokens]);
});
