// Times the npm package's routes, from the call to the typed answer, for a folder of skills and for the same in memory.
// Run it in a project that has the tarballs installed. QUERIES is JSON Lines, each with a `query`.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";

const [sources, ...files] = process.argv.slice(2);
if (!sources || files.length === 0) {
  console.error("Usage: node in_node.mjs SKILLS QUERIES...");
  process.exit(2);
}
/** @type {typeof import("skillroute")} */
const { Router } = createRequire(resolve("package.json"))("skillroute");
const lines = files.flatMap((file) => readFileSync(file, "utf8").trim().split("\n"));
const queries = lines.map((line) => JSON.parse(line).query);

const inFolder = new Router({ sources });
const entries = (await inFolder.list()).map(({ id, name, description, path }) => {
  return { id, name, description, body: readFileSync(path, "utf8") };
});
const routers = { "In memory": new Router({ entries }), "In a folder": inFolder };

console.log(`| ${entries.length} entries | Answer | Routes | Median | 95th percentile |\n|---|---|---|---|---|`);
for (const [origin, router] of Object.entries(routers)) {
  await router.ready();
  for (const hint of [true, false]) {
    /** @type {[number[], number[]]} */
    const [hits, misses] = [[], []];
    for (const query of queries) {
      const start = performance.now();
      const { outcome } = await router.route(query, { hint });
      (outcome === "hit" ? hits : misses).push(performance.now() - start);
    }
    const kinds = hint ? { "a hint": hits, "no hint": misses } : { "a shortlist": hits, "the full listing": misses };
    for (const [answer, times] of Object.entries(kinds)) {
      const sorted = Float64Array.from(times).sort();
      const [median, tail] = [0.5, 0.95].map((share) => sorted[Math.floor(share * times.length)]?.toFixed(2) ?? "-");
      console.log(`| ${origin} | ${answer} | ${times.length} | ${median} ms | ${tail} ms |`);
    }
  }
}
