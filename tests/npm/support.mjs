// `.ci/npm` copies these tests into a project outside the checkout, in which the tarballs are installed.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { Router } from "skillroute";

export const { CHECKOUT, TARBALLS } = process.env;
assert(CHECKOUT && TARBALLS, "run these tests with .ci/npm");
export const FIXTURES = join(CHECKOUT, "fixtures");
export const MODULES = join(process.cwd(), "node_modules");
export const PLATFORM = readdirSync(join(MODULES, "@skillroute"))[0];
const FILE = process.platform === "win32" ? "skillroute.exe" : "skillroute";
export const PROGRAM = join(MODULES, "@skillroute", PLATFORM, FILE);
export const ON_UNIX = { skip: process.platform === "win32" && "it needs signals or file modes" };

export const SKILLS = [
  { id: "tide", description: "Tide tables", body: "Read the gauge." },
  { id: "knots", description: "Tie a bowline" },
];
export const TOOLS = [
  ["rooms.book", "Book a room"],
  ["send_mail", "Send an email"],
  ["pay", "Pay a bill"],
].map(([name, description]) => ({ name, description, input_schema: { type: "object", properties: {} } }));

const scratch = mkdtempSync(join(tmpdir(), "npm-test-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true, maxRetries: 10 }));
export const newFolder = () => mkdtempSync(join(scratch, "한 글-"));
export const ids = (found) => found.map((it) => it.id);

/** A router that is closed after the test. */
export function open(t, options) {
  const router = new Router(options);
  t.after(() => router.close());
  return router;
}

export function cases(name) {
  const lines = readFileSync(join(FIXTURES, "cases", name), "utf8");
  return lines.trim().split("\n").map(JSON.parse);
}

export function command(index, ...words) {
  return JSON.parse(execFileSync(PROGRAM, ["--index", index, ...words, "--json"], { encoding: "utf8" }));
}

/** Starts Node with a home and a folder for temporary files of its own. */
export function startNode(words, { env, ...options } = {}) {
  const [temporary, HOME] = [newFolder(), newFolder()];
  const own = { HOME, USERPROFILE: HOME, TMPDIR: temporary, TEMP: temporary, SYSTEMROOT: process.env.SYSTEMROOT };
  const child = spawn(process.execPath, words, { env: { ...own, ...env }, timeout: 120_000, ...options });
  const [spoke, stderr] = [once(child.stdout, "data"), text(child.stderr)];
  let stdout = "";
  child.stdout.setEncoding("utf8").on("data", (chunk) => {
    stdout += chunk;
  });
  const ended = once(child, "close").then(async ([code, signal]) => ({ code, signal, stdout, stderr: await stderr }));
  return { child, temporary, spoke: Promise.race([spoke, ended]), ended };
}

/** The ids of the native programs that a process has started. */
export function programsOf(parent) {
  const rows = execFileSync("ps", ["-A", "-o", "pid=", "-o", "ppid=", "-o", "args="], { encoding: "utf8" }).split("\n");
  const own = rows.map((row) => row.trim().split(/\s+/)).filter((row) => +row[1] === parent);
  return own.filter((row) => row[2].endsWith("skillroute")).map((row) => +row[0]);
}

export function isRunning(pid) {
  const rows = execFileSync("ps", ["-A", "-o", "pid=", "-o", "stat="], { encoding: "utf8" });
  // In a container, nothing may reap an orphan.
  return new RegExp(`^ *${pid} +[^Z ]`, "m").test(rows);
}

export async function until(holds) {
  for (let tries = 0; !holds(); tries++) {
    assert(tries < 600, `never came true: ${holds}`);
    await setTimeout(50);
  }
}
