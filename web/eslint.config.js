// Paths are relative to the repository's root, where `npm run eslint` runs.
import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

// What Emscripten puts in scope of a --js-library.
const emscripten = [
  "addToLibrary",
  "Module",
  "FS",
  "HEAP8",
  "HEAPU8",
  "HEAP32",
  "HEAPU32",
  "HEAPF32",
  "HEAPF64",
  "HEAP64",
  "HEAPU64",
  "UTF8ToString",
  "lengthBytesUTF8",
  "stringToUTF8",
  "stringToNewUTF8",
  "_malloc",
  "_free",
];

export default defineConfig(
  { ignores: ["**/dist/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: { ...globals.browser, ...globals.worker, ...globals.nodeBuiltin } },
    rules: { eqeqeq: "error", "no-eval": "error", "no-var": "error", "prefer-const": "error" },
  },
  { files: ["**/*.{ts,tsx}"], extends: [typescript.configs.recommended] },
  {
    files: ["src/**/*.js", "web/bindings/**/*.js"],
    languageOptions: {
      sourceType: "script",
      globals: Object.fromEntries(emscripten.map((name) => [name, "readonly"])),
    },
  },
);
