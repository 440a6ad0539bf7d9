import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

function findChromium() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const onPath = process.env.PATH.split(delimiter).flatMap((dir) =>
    names.map((name) => join(dir, name)),
  );
  const found = process.env.WEFT_CHROMIUM ?? onPath.find((path) => existsSync(path));
  assert.ok(found, "put chromium on PATH, or name it in WEFT_CHROMIUM");
  return found;
}

export function launch({ webGpu }) {
  const software = process.env.WEFT_TEST_GPU === "real" ? [] : ["--use-webgpu-adapter=swiftshader"];
  return chromium.launch({
    executablePath: findChromium(),
    args: [
      // Drawing the page through a software GPU would cost more than the models do.
      ...(webGpu
        ? ["--enable-unsafe-webgpu", "--disable-gpu-compositing", ...software]
        : ["--disable-gpu"]),
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
}
