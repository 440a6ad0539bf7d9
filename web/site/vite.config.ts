import { readFileSync } from "node:fs";
import { defineConfig, type Plugin } from "vite";

// Models come from any address that the user gives; everything else is the site's own.
const policy = [
  "default-src 'none'",
  "script-src 'self' 'wasm-unsafe-eval'",
  "worker-src 'self'",
  "style-src 'self'",
  "font-src 'self'",
  "img-src 'self'",
  "connect-src 'self' https: http:",
  "base-uri 'none'",
  "form-action 'none'",
].join("; ");

// The development server injects inline styles, so only the build has the policy.
const contentSecurityPolicy: Plugin = {
  name: "content-security-policy",
  apply: "build",
  transformIndexHtml: () => [
    {
      tag: "meta",
      attrs: { "http-equiv": "Content-Security-Policy", content: policy },
      injectTo: "head-prepend",
    },
  ],
};

// Vite lists the licences of scripts, but not those of fonts.
const fontLicences: Plugin = {
  name: "font-licences",
  generateBundle() {
    for (const font of ["instrument-sans", "newsreader"]) {
      const source = readFileSync(
        new URL(import.meta.resolve(`@fontsource-variable/${font}/LICENSE`)),
      );
      this.emitFile({ type: "asset", fileName: `licences/${font}.txt`, source });
    }
  },
};

export default defineConfig({
  base: "./",
  plugins: [contentSecurityPolicy, fontLicences],
  worker: { format: "es" },
  // Bundling the package ahead would part it from its worker and its wasm.
  optimizeDeps: { exclude: ["weft"] },
  build: {
    license: { fileName: "licences/scripts.md" },
    assetsInlineLimit: 0, // the policy allows no data: URL
    target: ["chrome126", "firefox128", "safari18"],
  },
});
