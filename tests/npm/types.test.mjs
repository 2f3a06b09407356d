// index.d.ts is written by hand, so the compiler compares it with what the program sends and with its source.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import * as skillroute from "skillroute";
import { CHECKOUT, cases, FIXTURES, MODULES, open, startNode, TOOLS } from "./support.mjs";

const IMPORT = 'import * as api from "skillroute";';
const TSC = [join(MODULES, "typescript/bin/tsc"), "--noEmit", "--strict", "--exactOptionalPropertyTypes"];

/** With no types of Node's or the DOM's, which a user may not have. Gives the compiler's complaints. */
async function compile(file, lines, module = "nodenext", resolution = module) {
  writeFileSync(file, [IMPORT, ...lines].join("\n"));
  const flags = ["--target", "es2020", "--lib", "es2020", "--module", module, "--moduleResolution", resolution];
  const { code, stdout, stderr } = await startNode([...TSC, ...flags, file]).ended;
  return code === 0 ? "" : stdout + stderr || `exit code ${code}`;
}

test("real results have the declared fields and no others", async (t) => {
  const skills = open(t, { sources: join(FIXTURES, "skills") });
  const tools = open(t, { entries: TOOLS, kind: "tool" });
  const memories = open(t, { entries: [{ id: "van", text: "It takes diesel", date: "2026-03-01" }], kind: "memory" });
  const array = await tools.tools("book a room", { withSearch: true, format: "anthropic" });
  const beside = Object.getOwnPropertyNames(array).filter((name) => !/^(\d+|length)$/.test(name));
  const results = [
    ["api.Stats", await skills.stats()],
    ["api.BuildReport", await skills.build()],
    ["api.Answer", await skills.startup()],
    ["api.Answer", await skills.route("resize these photos", { conversation: "a" })],
    ["api.Answer", await skills.route("", { everything: true })],
    ["api.Candidate[]", await skills.search("shrink a picture")],
    ["api.Loaded", await skills.load("release-notes", "a")],
    ["api.Listed[]", await skills.list()],
    ["Required<api.Listed>[]", await memories.list()],
    ["api.EvalReport", await skills.evaluate([...cases("skills.jsonl"), { query: "hi", required: ["subtitles"] }])],
    ["api.EvalReport", await tools.evaluate([{ query: "pay", required: [] }], { withSearch: true })],
    ["api.Stats", await skills.stats()],
    ["Omit<api.Tools, keyof []>", Object.fromEntries(beside.map((name) => [name, array[name]]))],
    ["api.Call", await tools.resolve(array, "pay", {})],
    ["api.Call", await tools.resolve(array, "search_tools", { query: "email" })],
    ["api.Call", await tools.resolve(array, "nothing", {})],
    [
      "Record<keyof typeof api, 0>",
      Object.fromEntries(
        Object.keys(skillroute)
          .filter((name) => name !== "module.exports")
          .map((name) => [name, 0]),
      ),
    ],
  ];
  const declare = ([type, value], at) => `export const result${at}: ${type} = ${JSON.stringify(value, null, 1)};`;
  assert.equal(await compile("results.mts", results.map(declare)), "");
  const { cost, ...lacking } = results[2][1];
  const drifted = [lacking, { ...lacking, cost: { ...cost, novel: 1 } }].map((value) => ["api.Answer", value]);
  assert.match(await compile("drifted.mts", drifted.map(declare)), /'cost' is missing[\s\S]*novel/);
});

test("the types have the variants and optional fields of the Rust source, which a run may not show", async () => {
  const folder = join(CHECKOUT, "crates/core/src");
  const files = readdirSync(folder, { recursive: true }).filter((file) => file.endsWith(".rs"));
  const source = files.map((file) => readFileSync(join(folder, file), "utf8")).join("\n");
  const bodyOf = (name) =>
    source.match(new RegExp(`Serialize.*\\n(?:#.*\\n)*pub \\w+ ${name} \\{([^]*?)\\n\\}`, "i"))[1];
  const names = (text, pattern) => [...text.matchAll(pattern)].map((found) => `${found[1]}: 0`).join(", ");
  const variants = (name) =>
    `const ${name}: Record<api.${name}, 0> = {${names(bodyOf(name), /^ {4}(\w+),/gm).toLowerCase()}};`;
  const fields = (name, also = "never") => {
    const sent = bodyOf(name).replace(/#\[serde\(skip\)\].*?,$/gms, "");
    const camel = sent.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
    return `const ${name}: Record<keyof api.${name} | ${also}, 0> = {${names(camel, /^ {4}pub (\w+):/gm)}};`;
  };
  const lines = ["Kind", "Outcome", "Reason", "Via", "ToolFormat"].map(variants);
  lines.push(...["Candidate", "Loaded", "MemoryFacts", "BuildReport", "Stats", "EvalReport"].map((it) => fields(it)));
  // `Tools` has the first three, and no call here gives the last.
  lines.push(fields("Answer", '"hint" | "messages" | "toolIds" | "tools"'));
  assert.equal(await compile("source.mts", lines), "");
});

const USE = `export async function use() {
  await using router = new api.Router({ entries: [{ id: "tide", description: "Tide tables" }], index: undefined });
  const tools = await router.tools<{ name: string }>("tide", { format: "anthropic", withSearch: true });
  const sent: { name: string }[] = tools;
  const call = await router.resolve(tools, "call_tool", "{}");
  const name: string = call.id === null ? "" : call.name;
  // @ts-expect-error
  await router.tools("tide", { with_search: true });
  // @ts-expect-error
  (await router.route("tide")).cost.served_bytes;
  return router.load(name).catch((error) => (error instanceof api.UnknownId ? error.message : sent));
}`;
for (const [file, ...modules] of [["use.mts"], ["use.cts"], ["use.ts", "esnext", "bundler"]]) {
  test(`the types resolve for ${file}`, async () => assert.equal(await compile(file, [USE], ...modules), ""));
}
