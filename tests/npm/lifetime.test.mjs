// The native program lives as long as it is needed, and no longer.

import assert from "node:assert/strict";
import { mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { MissingSource, ProgramError } from "skillroute";
import { ids, isRunning, newFolder, ON_UNIX, open, programsOf, SKILLS, startNode, until } from "./support.mjs";

function app(body, options) {
  const start = `import { Router } from "skillroute"; const entries = ${JSON.stringify(SKILLS)};`;
  return startNode(["--expose-gc", "--input-type=module", "--eval", start + body], options);
}
const ROUTE = `console.log((await router.route("high tide")).candidates[0].id);`;
const WAIT = "setInterval(() => {}, 1000);";
const FOLDERS = `(await import("node:fs")).readdirSync((await import("node:os")).tmpdir()).length`;
const PAUSE = "new Promise((resolve) => setTimeout(resolve, 50))";
const cleanly = (stdout) => ({ code: 0, signal: null, stdout, stderr: "" });

for (const [name, body, said] of [
  ["after its calls", `const router = new Router({ entries }); ${ROUTE}`, "tide\n"],
  ["with no call", `const router = new Router({ entries }); while (!${FOLDERS}) await ${PAUSE};`, ""],
  ["only once a call is answered", "new Router({ entries }).list().then((all) => console.log(all.length));", "2\n"],
  ["by process.exit", `const router = new Router({ entries }); ${ROUTE} process.exit();`, "tide\n"],
  ["after closing", "await new Router({ entries }).close(); console.log('closed');", "closed\n"],
  ["with bad options and no call", "new Router({ kind: 1 }); new Router(1); setTimeout(() => {}, 1500);", ""],
]) {
  test(`Node exits ${name}, and leaves nothing`, async () => {
    const { ended, temporary } = app(body);
    assert.deepEqual(await ended, cleanly(said));
    await until(() => readdirSync(temporary).length === 0);
  });
}

for (const [name, work] of [
  ["idle", WAIT],
  ["busy", `router.evaluate(Array(200_000).fill({ query: "high tide ".repeat(20), required: ["tide"] }));`],
  ["logging", `for (let n = 0; n < 50_000; n++) router.route("tide", { conversation: n });`],
]) {
  test(`a Node that is killed while ${name} leaves nothing`, async () => {
    const body = `const router = new Router({ entries }); await router.route("tide"); ${work}`;
    const { child, spoke, temporary } = app(`${body} setTimeout(() => console.log("now"), 300);`);
    await spoke;
    const [folder, ...others] = readdirSync(temporary);
    const programs = ON_UNIX.skip ? [] : programsOf(child.pid);
    assert(folder && others.length === 0);
    if (!ON_UNIX.skip)
      assert.deepEqual([programs.length, statSync(join(temporary, folder, "index")).mode & 0o77], [1, 0]);
    child.kill("SIGKILL");
    await until(() => !programs.some(isRunning) && readdirSync(temporary).length === 0);
  });
}

test("a Ctrl-C that the app handles does not end the router", ON_UNIX, async () => {
  const handle = `process.on("SIGINT", async () => { console.log((await router.stats()).requests); process.exit(); });`;
  const { child, spoke, ended } = app(`const router = new Router({ entries }); ${handle} ${ROUTE} ${WAIT}`, {
    detached: true,
  });
  await spoke;
  process.kill(-child.pid, "SIGINT");
  assert.deepEqual(await ended, cleanly("tide\n1\n"));
});

test("a router that is dropped ends its program", async () => {
  const { ended } = app(`await new Router({ entries }).list(); console.log(${FOLDERS});
    while (${FOLDERS}) { gc(); await ${PAUSE}; }`);
  assert.deepEqual(await ended, cleanly("1\n"));
});

test("a program that died is started again, with what the router held", ON_UNIX, async (t) => {
  const warnings = [];
  const router = open(t, { entries: SKILLS, onWarning: (warning) => warnings.push(warning) });
  await router.add({ oars: "Row ashore", pump: "Empty the bilge", flag: "Hoist a flag" });
  await router.remove(["knots", "oars", "flag"]);
  await router.add({ oars: "Scull" });
  await assert.rejects(router.remove(["pump", "anchor"]));
  const before = await router.list();
  assert.deepEqual(ids(before), ["oars", "pump", "tide"]);

  let [program] = programsOf(process.pid);
  process.kill(program, "SIGSTOP");
  const lost = [router.add({ lost: "Never added" }), router.route("tide")];
  process.kill(program, "SIGKILL");
  await Promise.all(lost.map((call) => assert.rejects(call, { name: "ProgramError", message: /SIGKILL/ })));
  assert.deepEqual(await router.list(), before);

  [program] = programsOf(process.pid);
  process.kill(program, "SIGKILL");
  await until(() => programsOf(process.pid).length === 0);
  await new Promise((resolve) => setTimeout(resolve, 200));
  assert.deepEqual(await Promise.all([router.list(), router.list()]), [before, before]);
  assert.deepEqual(
    warnings.map((warning) => /had ended.*ledger/.test(warning)),
    [true, true],
  );
});

test("a source that was missing is tried again", async (t) => {
  const sources = join(newFolder(), "skills");
  const router = open(t, { sources });
  await assert.rejects(router.ready(), MissingSource);
  mkdirSync(join(sources, "caulk"), { recursive: true });
  writeFileSync(join(sources, "caulk/SKILL.md"), "---\ndescription: Caulk the hull\n---\n");
  assert.deepEqual(ids(await router.list()), ["caulk"]);
});

for (const close of ["close", Symbol.asyncDispose, Symbol.dispose]) {
  test(`${String(close)} lets pending calls finish, and refuses later ones`, async (t) => {
    const router = open(t, { entries: SKILLS });
    const [pending, closed] = [router.list(), router[close]()];
    await assert.rejects(router.list(), ProgramError);
    assert.equal((await pending).length, 2);
    await (closed ?? router.close());
    if (!ON_UNIX.skip) assert.deepEqual(programsOf(process.pid), []);
  });
}
