#!/usr/bin/env node
// The `skillroute` command: runs the native program, and ends as that ends.

const { spawn } = require("node:child_process");
const { constants } = require("node:os");
const { cannotStart, findProgram } = require("./program.js");

/** @type {NodeJS.Signals[]} */
const PASSED_ON = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"];

/** @param {unknown} error */
function fail(error) {
  console.error(`skillroute: ${error instanceof Error ? error.message : error}`);
  // As a shell would. The program's own 1 is an answer, and a host takes a hook's 2 for "block this prompt".
  process.exitCode = 127;
}

try {
  const program = findProgram();
  // On Windows the console tells the program itself, and `kill` would give it no time to finish.
  for (const signal of PASSED_ON) process.on(signal, () => process.platform === "win32" || child.kill(signal));
  const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });
  child.on("error", (cause) => fail(cannotStart(program, cause)));
  child.on("exit", (code, signal) => {
    process.exitCode = signal ? 128 + constants.signals[signal] : (code ?? 1);
    // A shell stops its script only if the command really died of the signal.
    if (signal && PASSED_ON.includes(signal)) process.removeAllListeners(signal).kill(process.pid, signal);
  });
} catch (error) {
  fail(error);
}
