// What skillroute's JavaScript plugins share. `skillroute install` writes this file, and `uninstall` removes it.
//
// It puts the glosses of `catalogue.md` in the place of those skills' entries, leaves all other entries as they are, and
// reports the bytes that it removed. Shortening needs no answer from the router, so the system prompt stays the same when
// a hook fails. Without that file or the program, or if the listing is not as expected, the listing is left whole.

import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const REMEMBERED_CONVERSATIONS = 256;
const SAMPLED_NAMES = 20;
const TOO_MANY = "too many to name here";
const OPEN = "<available_skills>\n";
const CLOSE = "</available_skills>";
const SKILL_END = "  </skill>\n";
const SKILL =
  /^ {2}<skill>\n(?: {4}<id>([^\n]+)<\/id>\n)? {4}<name>([^\n]+)<\/name>\n(?: {4}<description>.*<\/description>\n)?(?: {4}<location>([^\n]+)<\/location>\n)?( {4}<location_note>.*<\/location_note>\n)?$/s;
/** @type {Record<string, string>} */
const ENTITIES = { "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'", "&#39;": "'", "&amp;": "&" };

/** @typedef {{name: string, place: string}} Skill `place` is its file, with NAME for a folder of that name. */
/** @typedef {{id: string, cwd: string, key?: string | undefined, trigger?: string | undefined}} Conversation */
/** @typedef {{before: number, after: number}} Sizes Of a listing, in bytes. */
/** @typedef {{lines: string[], skills: Skill[]}} Catalogue It stands in for `skills` alone. */

/** @param {string} xml */
const plain = (xml) => xml.replace(/&[a-z0-9#]+;/g, (entity) => ENTITIES[entity] ?? entity);

/** A name or a path must not close a tag or start a line. @param {string} text */
const inert = (text) => text.replaceAll("<", "&lt;").replace(/[\r\n]/g, " ");

/**
 * The skills of an `<available_skills>` block, each with its entry. One that says more than where its file is `isSpecial`.
 * @param {string} block
 */
function readListing(block) {
  const entries = block.slice(OPEN.length).split(SKILL_END);
  if (!block.startsWith(OPEN) || entries.pop() !== CLOSE || entries.length === 0) return undefined;
  const skills = [];
  for (const entry of entries) {
    const [, id, title, location = "", note] = SKILL.exec(entry)?.map((field) => field && plain(field)) ?? [];
    const name = id ?? title;
    if (!name || !(id || location)) return undefined;
    const own = ["/", "\\"].find((slash) => location.endsWith(`${slash}${name}${slash}SKILL.md`));
    const place = own ? `${location.slice(0, -`${name}/SKILL.md`.length)}NAME${own}SKILL.md` : location;
    skills.push({ name, place, entry: entry + SKILL_END, isSpecial: note !== undefined });
  }
  return skills;
}

/**
 * Each place once, followed by its names and then its glosses.
 * @param {Skill[]} skills
 * @param {Catalogue} catalogue
 */
function writeListing(skills, { lines: catalogue, skills: indexed }) {
  const glossed = catalogue.filter((line) => line.startsWith("- "));
  const glosses = new Map(glossed.map((line) => [line.slice(2).split(": ")[0], line]));
  const known = new Set(indexed.map((skill) => skill.name));
  // The catalogue's own run of names has skills that the host may not list.
  const isWording = (/** @type {string} */ line) =>
    !/^(- |<)/.test(line) && !line.split(",").some((it) => known.has(it));
  const [heading = "", ...onward] = catalogue.filter(isWording);
  const hasNames = !heading.includes(TOO_MANY);
  /** @type {Map<string, string[]>} */
  const places = new Map();
  for (const { name, place } of skills) {
    if (hasNames || glosses.has(name)) places.set(place, [...(places.get(place) ?? []), name]);
  }
  const lines = [...places].flatMap(([place, names]) => {
    const bare = names.filter((name) => !glosses.has(name)).map((name) => (name.includes(",") ? `\`${name}\`` : name));
    const location = place && `<location>${inert(place)}</location> `;
    return [(location + inert(bare.join(","))).trimEnd(), ...names.map((name) => glosses.get(name))];
  });
  return [!hasNames && heading, ...lines, ...onward].filter(Boolean).join("\n");
}

/** @param {string} before @param {string} after @returns {Sizes} */
export const sizesOf = (before, after) => ({ before: Buffer.byteLength(before), after: Buffer.byteLength(after) });

export class Router {
  /** @type {Map<string, Catalogue | undefined>} */
  #catalogues = new Map();
  /** What was last reported of each conversation. @type {Map<string, string>} */
  #reported = new Map();

  /** @param {string} folder holds `router.json` and `catalogue.md` */
  constructor(folder) {
    this.folder = folder;
  }

  /** @returns {{command: [string, ...string[]], timeout_seconds: number}} */
  #settings() {
    return JSON.parse(readFileSync(join(this.folder, "router.json"), "utf8"));
  }

  /** @returns {Catalogue | undefined} */
  #readCatalogue() {
    try {
      if (!existsSync(this.#settings().command[0])) return undefined;
      const text = readFileSync(join(this.folder, "catalogue.md"), "utf8");
      const [, words, places] = /<skillroute>\n(.*)<\/skillroute>\n(\{.*\})/s.exec(text) ?? [];
      if (!words || !places) return undefined;
      /** @type {[string, string[]][]} */
      const files = Object.entries(JSON.parse(places));
      const skills = files.flatMap(([place, names]) => names.map((name) => ({ name: String(name), place })));
      return { lines: words.split("\n"), skills };
    } catch {
      return undefined;
    }
  }

  /** A conversation keeps the catalogue that it began with. @param {string} [id] */
  #catalogueOf(id) {
    if (id === undefined) return this.#readCatalogue();
    const catalogue = this.#catalogues.has(id) ? this.#catalogues.get(id) : this.#readCatalogue();
    this.#catalogues.delete(id);
    this.#catalogues.set(id, catalogue);
    for (const oldest of [...this.#catalogues.keys()].slice(0, -REMEMBERED_CONVERSATIONS)) {
      this.#catalogues.delete(oldest);
      this.#reported.delete(oldest);
    }
    return catalogue;
  }

  /**
   * The short form of an `<available_skills>` block: the block itself if that gains nothing, and `undefined` if it is
   * not as expected.
   * @param {string} block
   * @param {{conversation?: string | undefined, loadsByName?: boolean, isCut?: boolean}} host
   */
  shorten(block, { conversation, loadsByName, isCut }) {
    const listing = readListing(block);
    const catalogue = this.#catalogueOf(conversation);
    if (!listing || !catalogue) return listing && block;
    const indexed = new Set(catalogue.skills.map((skill) => skill.name));
    const isOurs = (/** @type {Skill & {isSpecial: boolean}} */ skill) => indexed.has(skill.name) && !skill.isSpecial;
    const listed = new Set(listing.map((skill) => skill.name));
    const cut = catalogue.skills.filter((skill) => isCut && !listed.has(skill.name));
    // A folder that the host writes with `~` is not given a second time in full.
    const spellings = new Map(listing.map(({ place }) => [place.replace(/^~(?=[/\\])/, homedir), place]));
    const skills = [
      ...listing.filter(isOurs),
      ...cut.map(({ name, place }) => ({ name, place: spellings.get(place) ?? place })),
    ];
    const shown = loadsByName ? skills.map(({ name }) => ({ name, place: "" })) : skills;
    const whole = listing.filter((skill) => !isOurs(skill)).map((skill) => skill.entry);
    const short = `${OPEN}${whole.join("")}${writeListing(shown, catalogue)}\n${CLOSE}`;
    return cut.length > 0 || Buffer.byteLength(short) < Buffer.byteLength(block) ? short : block;
  }

  /**
   * Runs the hook, and gives what it has for the agent and for the user. Whatever goes wrong, that is nothing.
   * @param {Conversation} conversation
   * @param {object} event
   * @returns {Promise<{context: string, notice: string}>}
   */
  async #ask({ id, cwd, key, trigger }, event) {
    const text = (/** @type {unknown} */ value) => (typeof value === "string" ? value : "");
    try {
      const { command, timeout_seconds } = this.#settings();
      const payload = JSON.stringify({ ...event, session_id: id, session_key: key, trigger, cwd });
      const output = await new Promise((resolve, reject) => {
        const limits = { timeout: timeout_seconds * 1000, windowsHide: true, env: process.env };
        const child = execFile(command[0], command.slice(1), { ...limits, killSignal: "SIGKILL" }, (error, stdout) =>
          error ? reject(error) : resolve(stdout),
        );
        child.stdin?.on("error", reject).end(payload);
      });
      const { context, systemMessage } = JSON.parse(output);
      return { context: text(context), notice: text(systemMessage) };
    } catch {
      return { context: "", notice: "" };
    }
  }

  /**
   * `notices` says how words reach the user: "shown" by the plugin, or "spoken" by the agent.
   * @param {Conversation} conversation @param {unknown} prompt @param {"shown" | "spoken"} [notices]
   */
  hint(conversation, prompt, notices) {
    return this.#ask(conversation, { hook_event_name: "UserPromptSubmit", prompt, notices });
  }

  /**
   * Tells the hook what became of a request's listing. Without `sizes` none was read, which is news only if the `system`
   * prompt names most skills: a request for a title has no listing.
   * @param {Conversation} conversation @param {Sizes | undefined} sizes @param {string} system
   * @param {"shown" | "spoken"} [notices]
   */
  async report(conversation, sizes, system, notices) {
    const sample = this.#catalogueOf(conversation.id)?.skills.slice(0, SAMPLED_NAMES) ?? [];
    const hasListing = sizes || 2 * sample.filter(({ name }) => system.includes(name)).length > sample.length;
    const listing = JSON.stringify(sizes ?? null);
    if (sample.length === 0 || !hasListing || this.#reported.get(conversation.id) === listing) return undefined;
    this.#reported.set(conversation.id, listing);
    return this.#ask(conversation, { hook_event_name: "SkillListing", listing: sizes, notices });
  }

  /** Most calls have nothing to do with skills or memories. @param {Conversation} conversation @param {string} tool @param {unknown} input */
  async used(conversation, tool, input) {
    if (/skill|\.md\b/i.test(tool + JSON.stringify(input))) {
      await this.#ask(conversation, { hook_event_name: "PostToolUse", tool_name: tool, tool_input: input });
    }
  }

  /** @param {Conversation} conversation */
  async compacted(conversation) {
    await this.#ask(conversation, { hook_event_name: "PostCompact" });
  }
}
