// Compiles src/ into dist/, and puts the Emscripten build and the licence beside it.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const tsc = fileURLToPath(import.meta.resolve("typescript/bin/tsc"));

rmSync(here("dist"), { recursive: true, force: true });
execFileSync(process.execPath, [tsc, "--project", here(".")], { stdio: "inherit" });
mkdirSync(here("dist/wasm"));
for (const file of ["weft.js", "weft.wasm"]) {
  copyFileSync(here(`../../build/web/${file}`), here(`dist/wasm/${file}`));
}
copyFileSync(here("../../LICENSE"), here("LICENSE"));
