// Finds the native program, in the package for this platform.

const { closeSync, openSync, readSync } = require("node:fs");
const { dirname, join } = require("node:path");
const { ProgramError } = require("./errors.js");

const PLATFORMS = [
  "darwin-arm64",
  "darwin-x64",
  "linux-arm64",
  "linux-arm64-musl",
  "linux-x64",
  "linux-x64-musl",
  "win32-x64",
];

/** The start of Node's own executable names its loader. That is quicker to read than `ldd` or `process.report`. */
function isMusl() {
  const [start, file] = [Buffer.alloc(4096), openSync(process.execPath, "r")];
  readSync(file, start);
  closeSync(file);
  return start.includes("/ld-musl-");
}

function thisPlatform() {
  return `${process.platform}-${process.arch}${process.platform === "linux" && isMusl() ? "-musl" : ""}`;
}

/** @param {string} platform */
function fileName(platform) {
  return platform.startsWith("win32") ? "skillroute.exe" : "skillroute";
}

function findProgram() {
  const platform = thisPlatform();
  if (!PLATFORMS.includes(platform)) {
    throw new ProgramError(
      `there is no native program for ${platform}, only for ${PLATFORMS.join(", ")}; ` +
        "run `cargo install --path .` in a clone to get the command",
    );
  }
  const name = `@skillroute/${platform}`;
  let manifest;
  try {
    manifest = require.resolve(`${name}/package.json`);
  } catch {
    throw new ProgramError(
      `the package ${name}, which holds the native program, is not installed; install it beside skillroute, without ` +
        "`--omit=optional`. Do not copy node_modules from another system, and keep skillroute out of a bundle",
    );
  }
  const [found, wanted] = [manifest, join(__dirname, "package.json")].map((file) => require(file).version);
  if (found !== wanted) {
    throw new ProgramError(`${name} has version ${found} and skillroute has ${wanted}; install both at one version`);
  }
  return join(dirname(manifest), fileName(platform));
}

/** @param {string} program @param {Error} cause */
function cannotStart(program, cause) {
  const reason = /** @type {NodeJS.ErrnoException} */ (cause).code ?? cause.message;
  const step = "check that it may be executed, or install its package again";
  return new ProgramError(`cannot start ${program} (${reason}); ${step}`, { cause });
}

module.exports = { PLATFORMS, cannotStart, fileName, findProgram, thisPlatform };
