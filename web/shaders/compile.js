// Compiles, under Dawn, the shaders that the native tests saved in WEFT_SHADER_DIR. Fails if one is
// refused, or if a kernel that a browser may run is not among them.
import { readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { create } from "webgpu";

const sources = fileURLToPath(new URL("../../src", import.meta.url));
const kernelFolders = [join(sources, "backend", "gpu", "kernels"), join(sources, "sci")];

function kernelsForBrowsers() {
  return kernelFolders.flatMap((folder) =>
    readdirSync(folder, { recursive: true })
      .filter((file) => file.endsWith(".wgsl") && !file.split(sep).includes("include"))
      .filter((file) => !file.endsWith("_matrix.wgsl"))
      .filter((file) => readFileSync(join(folder, file), "utf8").includes("@compute"))
      .map((file) => file.slice(0, -".wgsl".length).replaceAll(sep, ".")),
  );
}

async function compileError(device, code) {
  device.pushErrorScope("validation");
  device.createShaderModule({ code });
  return (await device.popErrorScope())?.message;
}

const folder = process.argv[2];
// The null back end has every feature, and runs the same WGSL compiler as the others.
globalThis.dawn = create(["backend=null"]);
const adapter = await globalThis.dawn.requestAdapter();
const device = await adapter.requestDevice({ requiredFeatures: ["shader-f16", "subgroups"] });

const files = readdirSync(folder);
const unseen = new Set(kernelsForBrowsers());
const refused = new Map();
let withSubgroups = 0;
for (const file of files) {
  const kernel = file.slice(0, file.lastIndexOf("-"));
  const code = readFileSync(join(folder, file), "utf8");
  unseen.delete(kernel);
  if (code.includes("subgroupShuffle")) withSubgroups++;
  const error = await compileError(device, code);
  if (error) refused.set(kernel, `${file}: ${error}`);
}
device.destroy();

const failures = [...refused.values(), ...[...unseen].map((kernel) => `no test ran ${kernel}`)];
if (withSubgroups === 0) failures.push("no test ran a kernel's subgroup form");
for (const failure of failures) console.error(failure);
console.log(
  `${files.length} shaders, ${withSubgroups} with subgroups; ${failures.length} failures`,
);
process.exitCode = failures.length > 0 ? 1 : 0;
