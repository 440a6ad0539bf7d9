import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { open, WeftError } from "weft";

const scratch = mkdtempSync(join(tmpdir(), "weft-test-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** An empty folder that lasts as long as the process. */
export const newFolder = () => mkdtempSync(join(scratch, "folder-"));

// No test touches the user's cache, or reaches the real hub.
process.env.WEFT_CACHE_DIR = newFolder();
process.env.HF_ENDPOINT = "invalid:";
delete process.env.HF_TOKEN;

/** A runtime whose warnings are gathered in its `warnings`. */
export async function openRuntime(device, options = {}) {
  const warnings = [];
  const onLog = (level, message) => level === "warning" && warnings.push(message);
  return Object.assign(await open({ device, onLog, ...options }), { warnings });
}

/** Asserts that a promise fails with a WeftError of that code. */
export function rejects(promise, code, pattern = /./) {
  return assert.rejects(promise, (error) => {
    assert.ok(error instanceof WeftError, error);
    assert.equal(error.code, code, error.message);
    assert.match(error.message, pattern);
    return true;
  });
}

export async function collect(stream) {
  const items = [];
  for await (const item of stream) items.push(item);
  return items;
}

export function assertClose(actual, expected, tolerance) {
  assert.equal(actual.length, expected.length);
  actual.forEach((value, at) => {
    assert.ok(Math.abs(value - expected[at]) <= tolerance, `${value} is not ${expected[at]}`);
  });
}

/** Runs a program, and gives what it printed. Fails if it fails or hangs. */
export async function run(program, args, options = {}) {
  return (await promisify(execFile)(program, args, { timeout: 300_000, ...options })).stdout;
}

/** Runs a module's text in a new process. */
export function runScript(script, cwd = import.meta.dirname) {
  return run(process.execPath, ["--input-type=module", "--eval", script], { cwd });
}
