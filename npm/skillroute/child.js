// One run of `skillroute binding`, which answers each line of JSON with another, in order.

const { spawn } = require("node:child_process");
const { rmSync } = require("node:fs");
const { ProgramError } = require("./errors.js");
const { cannotStart, findProgram } = require("./program.js");

const STDERR_KEPT = 2000;

/**
 * @typedef {{ done?: any, keep?: string, error?: keyof typeof import("./errors.js"), message?: string }} Reply
 * @typedef {import("node:net").Socket} Pipe
 */

/** The program removes its private folder too, but only after Node has gone. @type {Set<string>} */
const folders = new Set();
process.on("exit", () => folders.forEach(removeFolder));

/** @param {string} folder */
function removeFolder(folder) {
  folders.delete(folder);
  try {
    rmSync(folder, { recursive: true, force: true });
  } catch {
    // Windows refuses while a file is open.
  }
}

class Child {
  #process;
  /** @type {{ resolve: (reply: Reply) => void, reject: (error: Error) => void }[]} */
  #waiting = [];
  #partial = "";
  #kept = "";
  /** Why it has ended. @type {Error | undefined} */
  failure;
  /** @type {Promise<void>} */
  ended;

  /** @param {string | undefined} index */
  constructor(index) {
    const program = findProgram();
    try {
      // In a group of its own it gets no Ctrl-C, which the app may well survive. The end of its input stops it.
      const options = { detached: true, windowsHide: true };
      this.#process = spawn(program, index ? ["binding", "--index", index] : ["binding"], options);
    } catch (cause) {
      throw cannotStart(program, /** @type {Error} */ (cause));
    }
    const { stdin, stdout, stderr } = this.#process;
    let [said, folder] = ["", ""];
    /** @param {Reply} greeting */
    const noteFolder = ({ done }) => {
      folder = done ?? "";
      if (folder) folders.add(folder);
    };
    this.#waiting.push({ resolve: noteFolder, reject() {} });
    this.#process.on("error", (cause) => {
      this.failure ??= cannotStart(program, cause);
    });
    // With no file descriptors left there are no pipes. A broken one is reported when the process closes.
    stdin?.on("error", () => {});
    stdout?.setEncoding("utf8").on("data", (chunk) => this.#read(chunk));
    stderr?.setEncoding("utf8").on("data", (chunk) => {
      said = (said + chunk).slice(-STDERR_KEPT);
    });
    this.ended = new Promise((resolve) => {
      this.#process.on("close", (code, signal) => {
        const how = `${signal ?? `exit code ${code}`}${said.trim() && `: ${said.trim()}`}`;
        this.failure ??= new ProgramError(`the native program ended (${how}); the next call starts it again`);
        if (folder) removeFolder(folder);
        for (const { reject } of this.#waiting.splice(0)) reject(this.failure);
        resolve();
      });
    });
    this.hold(false);
  }

  /** Whether it keeps Node from exiting. @param {boolean} isNeeded */
  hold(isNeeded) {
    const pipes = /** @type {(Pipe | null)[]} */ (this.#process.stdio ?? []);
    for (const handle of [this.#process, ...pipes]) handle?.[isNeeded ? "ref" : "unref"]();
  }

  /** @param {string} line @returns {Promise<Reply>} */
  send(line) {
    return new Promise((resolve, reject) => {
      if (this.failure) return reject(this.failure);
      this.#waiting.push({ resolve, reject });
      this.#process.stdin?.write(`${line}\n`);
    });
  }

  end() {
    this.#process.stdin?.end();
  }

  /** @param {string} chunk */
  #read(chunk) {
    const lines = chunk.split("\n");
    lines[0] = this.#partial + lines[0];
    this.#partial = lines.pop() ?? "";
    for (const line of lines) {
      /** @type {Reply} */
      let reply;
      try {
        reply = JSON.parse(line);
      } catch (cause) {
        const problem = `the native program wrote ${JSON.stringify(line.slice(0, 80))}, which is no reply`;
        this.failure ??= new ProgramError(`${problem}; install its package again`, { cause });
        this.#process.stdout.destroy();
        this.#process.kill();
        return;
      }
      // A long text is sent only when it differs from the last one.
      this.#kept = reply.keep ?? this.#kept;
      if (reply.done?.text === null) reply.done.text = this.#kept;
      this.#waiting.shift()?.resolve(reply);
    }
  }
}

module.exports = { Child };
