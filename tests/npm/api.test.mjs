// The installed API, beside the installed command.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { jsonSchema, tool } from "ai";
import * as skillroute from "skillroute";
import { z } from "zod";
import { cases, command, FIXTURES, ids, newFolder, open, SKILLS, TOOLS } from "./support.mjs";

const { FileError, InvalidInput, MissingSource, ModelError, SkillrouteError, UnknownId } = skillroute;
const withoutCase = (value) => JSON.stringify(value).replaceAll("_", "").toLowerCase();

test("import and require give the same classes", () => {
  const required = createRequire(import.meta.url)("skillroute");
  assert.equal(Object.keys(required).length, 8);
  assert.deepEqual({ ...skillroute, ...required }, { ...skillroute });
});

test("a conversation over entries in memory", async (t) => {
  const router = open(t, { entries: SKILLS });
  assert.match((await router.startup()).text, /tide[\s\S]*load_skill/);
  const answer = await router.route("when is high tide?", { hint: true, conversation: 7 });
  assert.deepEqual([answer.outcome, ids(answer.candidates), answer.warnings], ["hit", ["tide"], []]);
  assert.equal((await router.route("when is high tide?", { hint: true, conversation: "7" })).text, "");
  assert.equal((await router.route("why did that fail?", { hint: true })).outcome, "miss");
  assert.equal((await router.route("", { everything: true })).reason, "requested");
  assert.match((await router.load("tide", 7)).text, /Read the gauge/);
  assert.equal((await router.evaluate([{ query: "high tide", required: ["tide"] }])).recall.value, 1);
  const stats = await router.stats();
  assert.deepEqual([stats.requests, stats.hints.followed, (await router.build()).entries], [4, 1, 2]);
});

test("entries come and go in the forms that programs hold them", async (t) => {
  const router = open(t);
  const sails = { name: "sails", description: "Reef the mainsail", tags: new Set(["spinnaker"]) };
  assert.deepEqual(await router.add(sails), ["sails"]);
  assert.deepEqual(await router.add({ oars: "Row ashore" }), ["oars"]);
  assert.deepEqual(await router.add(new Map([["pump", "Empty the bilge"]])), ["pump"]);
  assert.deepEqual(await router.add(SKILLS.values()), ["tide", "knots"]);
  await router.remove("oars");
  await router.remove(new Set(["knots"]));
  assert.deepEqual(ids(await router.list()), ["pump", "sails", "tide"]);
  assert.deepEqual(ids(await router.search("spinnaker")), ["sails"]);
  assert.deepEqual(ids(await router.search("ashore", Infinity)), []);
  assert.equal((await router.search("tide bilge", 1)).length, 1);
});

test("half of a surrogate pair is no reason to refuse a text", async (t) => {
  const body = "whole 😀, escaped \\ud83d, after a backslash \\\ud83d, low \udc00\u2028\n";
  const router = open(t, { entries: { id: "pump", description: "Inflate the dinghy \ud83d", body } });
  assert.deepEqual(ids((await router.route("dinghy \ud83d", { conversation: "\ud83d" })).candidates), ["pump"]);
  assert((await router.load("pump")).text.includes(body.toWellFormed().trim()));
});

test("an index folder answers as the command does", async (t) => {
  const index = newFolder();
  await open(t, { sources: pathToFileURL(join(FIXTURES, "skills")), index }).ready();
  const router = open(t, { index });
  for (const query of ["write the release notes", "사진 크기 줄여줘", "hello"]) {
    const [answer, printed] = [await router.route(query), command(index, "route", query)];
    assert.deepEqual([answer.text, ids(answer.candidates)], [printed.text, ids(printed.candidates)]);
    assert.equal(withoutCase(answer.cost), withoutCase(printed.cost));
  }
  const report = await router.evaluate(cases("skills.jsonl"), { hint: true });
  assert.equal(
    withoutCase(report),
    withoutCase(command(index, "eval", join(FIXTURES, "cases/skills.jsonl"), "--hint")),
  );
  const { hosts: _, ...printed } = command(index, "stats");
  assert.equal(withoutCase(await router.stats()), withoutCase(printed));
});

test("sources are followed, and a skipped file is a warning", async (t) => {
  const [sources, warnings] = [newFolder(), []];
  const file = join(sources, "empty/SKILL.md");
  mkdirSync(join(sources, "empty"));
  writeFileSync(file, "");
  const router = open(t, { entries: SKILLS, sources, onWarning: (warning) => warnings.push(warning) });
  await router.ready();
  assert.match(warnings.pop(), /SKILL.md: skipped: is empty/);
  writeFileSync(file, "---\nname: caulk\ndescription: Caulk the hull\n---\n");
  assert.deepEqual(ids((await router.route("caulk the hull")).candidates), ["caulk"]);
  writeFileSync(file, "");
  assert.equal((await router.route("caulk the hull")).outcome, "miss");
  assert.match(warnings.pop(), /skipped: is empty/);
});

test("settings, wording and the ledger's switch reach the router", async (t) => {
  const index = newFolder();
  writeFileSync(join(index, "skillroute.toml"), "exclude = ['knots']");
  const settings = { aliases: { tide: ["물때"] }, phases: { late: ["tide"] } };
  const router = open(t, { entries: SKILLS, index, settings, ledger: false, wording: ["READ", "FIND", "ALL"] });
  assert.deepEqual(ids(await router.list()), ["tide"]);
  assert.match((await router.route("물때")).text, /Tide tables[\s\S]*with READ/);
  assert.equal((await router.route("hello", { phase: "late" })).candidates[0].via, "phase");
  assert.equal((await router.stats()).requests, 0);
});

test("memory is only watched, and a reply names what it drew on", async (t) => {
  const entries = [
    { id: "nuts", text: "Mara is allergic to walnuts", date: new Date("2026-03-01") },
    "Vans take diesel",
  ];
  const router = open(t, { entries, kind: "memory" });
  const answer = await router.route("what can Mara not eat?", { conversation: "a", scope: "home" });
  assert.deepEqual([answer.reason, answer.text.includes("walnuts (2026-03-01")], ["shadow", true]);
  assert.deepEqual(await router.observe("She is allergic to walnuts.", "a"), ["nuts"]);
});

for (const format of ["openai", "responses", "anthropic", "gemini", "bedrock", "mcp"]) {
  test(`the array stays, and a call leads to its tool: ${format}`, async (t) => {
    const router = open(t, { entries: TOOLS, kind: "tool" });
    const tools = await router.tools("book a room", { format, withSearch: true });
    assert.match(tools.hint + JSON.stringify(tools.messages), /rooms/);
    const found = await router.searchTools(tools, { query: "pay" });
    assert(JSON.stringify(found.reply).includes("pay") && found.tools === tools);
    const call = await router.resolve(tools, "call_tool", { name: "rooms.book", arguments: { seat_count: 2 } });
    assert.deepEqual([call.id, call.arguments, call.reply], ["rooms.book", { seat_count: 2 }, null]);
    const wrong = await router.resolve(tools, "pay_bill", "{}");
    assert(wrong.id === null && wrong.isError && wrong.reply.includes('"name":"pay"'));
    assert.deepEqual(
      await router.tools("hello", { format, withSearch: true, conversation: tools.conversation }),
      tools,
    );
    const all = await router.tools("hello", { format });
    assert.deepEqual(Object.values(all.ids).sort(), ["pay", "rooms.book", "send_mail"]);
  });
}

test("keys in the caller's own data keep their names", async (t) => {
  const input_schema = JSON.parse('{"type":"object","properties":{"day_of_week":{},"camelCase":{},"__proto__":{}}}');
  const router = open(t, {
    entries: [{ name: "tide_table", description: "Tides", input_schema }, ...TOOLS],
    kind: "tool",
  });
  const tools = await router.tools("tides", { format: "anthropic", conversation: "a" });
  assert.deepEqual([tools[0].input_schema, { ...tools.ids }], [input_schema, { tide_table: "tide_table" }]);
  await router.load("send_mail", "a");
  const stats = await router.stats();
  assert.deepEqual([stats.offeredNeverLoaded, stats.omitted], [{ tide_table: 1 }, { send_mail: 1 }]);
  const { messages } = await router.tools("tides", { format: "responses", withSearch: true });
  assert.deepEqual(messages[0].tools[0].parameters, input_schema);
});

test("a library's schema becomes JSON Schema", async (t) => {
  const schema = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
  for (const inputSchema of [z.object({ city: z.string() }), jsonSchema(schema)]) {
    const router = open(t, { entries: { weather: tool({ description: "Forecast", inputSchema }) }, kind: "tool" });
    const [{ name, input_schema }] = await router.tools("forecast", { format: "anthropic" });
    assert.deepEqual([name, input_schema.properties, input_schema.required], ["weather", schema.properties, ["city"]]);
  }
});

test("calls made at once are answered in order", async (t) => {
  const router = open(t, { entries: SKILLS });
  const entry = {};
  const turns = Array.from({ length: 100 }, (_, n) => {
    Object.assign(entry, { id: `berth-${n}`, description: `Moor at berth${n}` });
    const failing = assert.rejects(router.load("anchor"), UnknownId);
    return Promise.all([router.add(entry), router.route(`berth${n}`), router.remove(entry.id), failing]);
  });
  for (const [n, [, answer]] of (await Promise.all(turns)).entries()) {
    assert.deepEqual(ids(answer.candidates), [`berth-${n}`]);
  }
});

test("long texts arrive whole, however they alternate", async (t) => {
  const bodies = ["가", "😀"].map((letter) => `${letter} "x"\n`.repeat(90_000).trim());
  const router = open(t, { entries: bodies.map((body, n) => ({ id: `book-${n}`, description: "A book", body })) });
  const order = [0, 0, 1, 0, 1, 1];
  const texts = await Promise.all(order.flatMap((n) => [router.load(`book-${n}`), router.startup()]));
  for (const [at, n] of order.entries()) {
    assert(texts[2 * at].text.includes(bodies[n]) && texts[2 * at + 1].text.length < 1000);
  }
  assert.equal((await router.route("book ".repeat(1_000_000))).outcome, "hit");
});

const circle = { id: "circle" };
circle.self = circle;
const file = join(FIXTURES, "README.md");
for (const [options, call, error, said] of [
  [{ entries: [{ description: "x" }] }, null, InvalidInput, /item 1 has no `id`/],
  [{ entries: [{ id: "x", serial: 1n }] }, null, InvalidInput, /BigInt/],
  [{ entries: circle }, null, InvalidInput, /circular/],
  [{ entries: Promise.resolve(SKILLS) }, null, InvalidInput, /`entries` is a promise/],
  [{ entries: () => SKILLS }, null, InvalidInput, /a function or a stream/],
  [{ entries: TOOLS }, null, InvalidInput, /is a tool.*use the kind tool/],
  [SKILLS, null, InvalidInput, /must be an object, with any of entries/],
  [{ source: "skills" }, null, InvalidInput, /`source` is no option.*sources/],
  [{ kind: "skil" }, null, InvalidInput, /^kind: .*`skil`.*`skill`/],
  [{ ledger: "no" }, null, InvalidInput, /^ledger: .*boolean/],
  [{ index: 5 }, null, InvalidInput, /`index` must be a path/],
  [{ settings: { hint: { minConfidence: 0.6 } } }, null, InvalidInput, /`minConfidence`.*`min_confidence`/],
  [{ settings: { hint: { min_confidence: NaN } } }, null, InvalidInput, /`min_confidence` is NaN/],
  [{ sources: "no-such-folder" }, null, MissingSource, /no-such-folder/],
  [{ index: "no-such-folder" }, null, MissingSource, /no-such-folder; pass `sources`/],
  [{ sources: join(FIXTURES, "skills"), index: join(file, "index") }, null, FileError, /README.md/],
  [{ entries: SKILLS, model: FIXTURES }, null, ModelError, /fixtures/],
  [{ entries: SKILLS }, (router) => router.load("tied"), UnknownId, /did you mean tide/],
  [{ entries: SKILLS }, (router) => router.load(), InvalidInput, /^id: .*string/],
  [{ entries: SKILLS }, (router) => router.remove(["anchor"]), UnknownId, /"anchor"/],
  [{ entries: SKILLS }, (router) => router.route(), InvalidInput, /query must be a string/],
  [{ entries: SKILLS }, (router) => router.route("x", { phase: "late" }), InvalidInput, /no phase "late"/],
  [{ entries: SKILLS }, (router) => router.route("x", { conversation: {} }), InvalidInput, /^conversation: /],
  [{ entries: SKILLS }, (router) => router.tools("x"), InvalidInput, /use the kind tool/],
  [{ entries: SKILLS }, (router) => router.evaluate([{ query: "x" }]), InvalidInput, /case 1 has no `required`/],
  [{ kind: "tool" }, (router) => router.tools("x", { format: "claude" }), InvalidInput, /`anthropic`/],
  [{ kind: "tool" }, (router) => router.tools("x", { with_search: true }), InvalidInput, /withSearch/],
  [{ kind: "tool" }, (router) => router.resolve([], "pay", {}), InvalidInput, /withSearch: true/],
]) {
  test(`an error names its cause: ${said.source}`, async (t) => {
    const router = open(t, options);
    for (const failing of call ? [() => call(router)] : [() => router.ready(), () => router.route("x")]) {
      await assert.rejects(failing(), (thrown) => {
        assert.match(thrown.message, said);
        return thrown instanceof error && thrown instanceof SkillrouteError && thrown.name === thrown.constructor.name;
      });
    }
    if (call) assert(await router.list());
  });
}
