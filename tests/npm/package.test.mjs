// The tarballs, and the command that they install.

import assert from "node:assert/strict";
import { execFileSync, execSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  CHECKOUT,
  FIXTURES,
  isRunning,
  MODULES,
  newFolder,
  ON_UNIX,
  PLATFORM,
  PROGRAM,
  programsOf,
  startNode,
  TARBALLS,
  until,
} from "./support.mjs";

const BIN = join(MODULES, "skillroute/bin.js");
const NATIVE = join("@skillroute", PLATFORM);
const VERSION = execFileSync(PROGRAM, ["--version"], { encoding: "utf8" });
const tarballs = readdirSync(TARBALLS).map((name) => `"${join(TARBALLS, name)}"`);
const manifest = (name) => JSON.parse(readFileSync(join(MODULES, name, "package.json"), "utf8"));

/** Offline and with an empty cache, so that nothing can come from a registry. */
function shell(line, cwd) {
  const env = { ...process.env, npm_config_cache: newFolder(), npm_config_offline: "true", npm_config_audit: "false" };
  return execSync(line, { cwd, env, encoding: "utf8", stdio: "pipe" });
}

test("the packages have licences and one version, and no script or other dependency", () => {
  const [main, native] = ["skillroute", NATIVE].map(manifest);
  assert.deepEqual(main.optionalDependencies, { [native.name]: native.version });
  assert.deepEqual([native.os, native.cpu], [[process.platform], [process.arch]]);
  for (const [name, { version, scripts, dependencies }] of [
    ["skillroute", main],
    [NATIVE, native],
  ]) {
    assert.deepEqual([`skillroute ${version}\n`, scripts, dependencies], [VERSION, undefined, undefined]);
    assert.equal(readdirSync(join(MODULES, name)).filter((file) => file.startsWith("LICENSE-")).length, 3);
  }
});

test("they install in an empty project, globally and through npx", () => {
  const [project, prefix] = [newFolder(), newFolder()];
  writeFileSync(join(project, "package.json"), "{}");
  shell(`npm install ${tarballs.join(" ")}`, project);
  assert.equal(shell("npx skillroute --version", project), VERSION);
  shell(`npm install --global --prefix "${prefix}" ${tarballs.join(" ")}`, prefix);
  assert.equal(shell(`"${join(prefix, ON_UNIX.skip ? "" : "bin", "skillroute")}" --version`, prefix), VERSION);
  assert.equal(shell(`npx --yes --package ${tarballs.join(" --package ")} skillroute --version`, newFolder()), VERSION);
});

test("the command passes on arguments, standard input and exit codes", async () => {
  const run = (words, input = "") => {
    const { child, ended } = startNode([BIN, ...words, "--from", join(FIXTURES, "skills"), "--index", newFolder()]);
    child.stdin.end(input);
    return ended;
  };
  const [piped, unknown, wrong] = await Promise.all([
    run(["route", "-"], "사진 크기 줄여줘"),
    run(["load", "a 'b' $HOME %PATH% *"]),
    run(["route", "--no-such-flag"]),
  ]);
  assert.deepEqual([piped.code, unknown.code, wrong.code], [0, 1, 2]);
  assert.match(piped.stdout, /- image-resize/);
  assert(unknown.stderr.includes("a 'b' $HOME %PATH% *"), unknown.stderr);
});

for (const [signal, isForProgram, end] of [
  ["SIGTERM", false, { code: null, signal: "SIGTERM" }],
  ["SIGINT", false, { code: null, signal: "SIGINT" }],
  ["SIGHUP", true, { code: null, signal: "SIGHUP" }],
  ["SIGKILL", true, { code: 137, signal: null }],
]) {
  test(`${signal} for the ${isForProgram ? "program" : "command"} ends both`, ON_UNIX, async () => {
    const { child, ended } = startNode([BIN, "route", "-", "--from", join(FIXTURES, "skills")]);
    await until(() => programsOf(child.pid).length === 1);
    const [program] = programsOf(child.pid);
    process.kill(isForProgram ? program : child.pid, signal);
    assert.deepEqual(await ended, { ...end, stdout: "", stderr: "" });
    assert(!isRunning(program));
  });
}

/** Spoils a copy of the installed packages, and gives what the command and the API then say. */
async function complaints(spoil) {
  const cwd = newFolder();
  const modules = join(cwd, "node_modules");
  cpSync(join(MODULES, "skillroute"), join(modules, "skillroute"), { recursive: true });
  spoil?.((name, content, mode) => {
    cpSync(join(MODULES, NATIVE, "package.json"), join(modules, NATIVE, "package.json"));
    writeFileSync(join(modules, NATIVE, name), content, { mode });
  });
  const script = `new (require("skillroute").Router)().list().catch((it) => console.log(String(it)))`;
  const api = await startNode(["--eval", script], { cwd }).ended;
  assert.deepEqual([api.code, api.stdout.split(":")[0]], [0, "ProgramError"]);
  return { api: api.stdout, command: await startNode([join(modules, "skillroute/bin.js")], { cwd }).ended };
}

for (const [name, options, spoil, said] of [
  ["is missing", {}, undefined, new RegExp(`@skillroute/${PLATFORM}, .* is not installed; install it`)],
  ["has another version", {}, (write) => write("package.json", '{"version": "0.0.1"}'), /has version 0.0.1/],
  ["may not be executed", ON_UNIX, (write) => write("skillroute", "", 0o644), /cannot start .*EACCES/],
]) {
  test(`a platform's package that ${name} is named`, options, async () => {
    const { api, command } = await complaints(spoil);
    assert.match(api, said);
    assert.match(command.stderr, said);
    assert.equal(command.code, 127);
  });
}

test("a program that cannot run here is quoted", ON_UNIX, async () => {
  const failing = await complaints((write) => write("skillroute", "#!/bin/sh\necho old libc >&2; exit 3", 0o755));
  assert.match(failing.api, /exit code 3: old libc/);
  const other = await complaints((write) => write("skillroute", "#!/bin/sh\necho hello", 0o755));
  assert.match(other.api, /wrote "hello"/);
});

test("npm/pack packs for another platform, but not a program that is for none", async () => {
  const [folder, pack] = [newFolder(), join(CHECKOUT, "npm/pack")];
  const [header, platform] = PLATFORM === "darwin-x64" ? ["0c", "darwin-arm64"] : ["07", "darwin-x64"];
  writeFileSync(join(folder, "program"), Buffer.from(`cffaedfe${header}000001`, "hex"));
  const run = (...words) => shell(`"${process.execPath}" "${pack}" program out ${words.join(" ")}`, folder);
  assert.throws(() => run(), /is no program for/);
  assert.throws(() => run("plan9-mips"), /Usage: .*\n.*linux-x64-musl/);
  const [main, native] = run(platform).trim().split("\n");
  const { name, os, cpu } = JSON.parse(shell(`tar -xzOf "${native}" package/package.json`, folder));
  assert.deepEqual([name, `${os}-${cpu}`], [`@skillroute/${platform}`, platform]);

  // A release names every platform that the workflow builds.
  const workflow = readFileSync(join(CHECKOUT, ".github/workflows/release.yml"), "utf8");
  const built = [...workflow.matchAll(/platform: ([\w-]+)/g)].map((found) => `@skillroute/${found[1]}`);
  const { optionalDependencies } = JSON.parse(shell(`tar -xzOf "${main}" package/package.json`, folder));
  assert.deepEqual(built.sort(), Object.keys(optionalDependencies));
});
