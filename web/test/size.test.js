import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

const built = (name) => readFileSync(new URL(`../../build/web/${name}`, import.meta.url));

test("the wasm is at most 1.5 MB gzipped", (t) => {
  const bytes = gzipSync(built("weft.wasm")).length;
  t.diagnostic(`${built("weft.wasm").length} bytes, ${bytes} gzipped`);
  assert.ok(bytes <= 1_500_000, `${bytes} bytes`);
});

test("its module imports nothing that a bundler would have to find", () => {
  assert.doesNotMatch(built("weft.js").toString(), /\b(require|import)\s*\(|^import /m);
});
