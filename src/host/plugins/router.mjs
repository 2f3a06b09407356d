// What skillroute's JavaScript plugins share. `skillroute install` writes this file, and `uninstall` removes it.
//
// It shortens a host's own listing to names, and adds the glosses of `catalogue.md`. That needs no answer from the
// router, so the system prompt stays the same when a hook fails. Without that file or the program, or if the listing is
// not as expected, the listing is left as it is.

import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const REMEMBERED_CONVERSATIONS = 256;
const TOO_MANY = "too many to name here";
const OPEN = "<available_skills>\n";
const CLOSE = "</available_skills>";
const SKILL_END = "  </skill>\n";
const SKILL =
  /^ {2}<skill>\n {4}<name>([^\n]+)<\/name>\n(?: {4}<description>.*<\/description>\n)? {4}<location>([^\n]+)<\/location>\n( {4}<location_note>.*<\/location_note>\n)?$/s;
/** @type {Record<string, string>} */
const ENTITIES = { "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'", "&#39;": "'", "&amp;": "&" };

/** @typedef {{name: string, place: string}} Skill `place` is its file, with NAME for a folder of that name. */
/** @typedef {{id: string, cwd: string}} Conversation */
/** @typedef {{lines: string[], skills: Skill[]}} Catalogue `skills` are given where the host cuts its listing. */

/** @param {string} xml */
const plain = (xml) => xml.replace(/&[a-z0-9#]+;/g, (entity) => ENTITIES[entity] ?? entity);

/** A name or a path must not close a tag or start a line. @param {string} text */
const inert = (text) => text.replaceAll("<", "&lt;").replace(/[\r\n]/g, " ");

/**
 * The skills of an `<available_skills>` block. `whole` has the entries that say more than where a file is.
 * @param {string} block
 */
function readListing(block) {
  const entries = block.slice(OPEN.length).split(SKILL_END);
  if (!block.startsWith(OPEN) || entries.pop() !== CLOSE || entries.length === 0) return undefined;
  /** @type {Skill[]} */
  const skills = [];
  /** @type {Map<string, string>} */
  const whole = new Map();
  for (const entry of entries) {
    const [, name, location, note] = SKILL.exec(entry)?.map((field) => field && plain(field)) ?? [];
    if (!name || !location) return undefined;
    const own = ["/", "\\"].find((slash) => location.endsWith(`${slash}${name}${slash}SKILL.md`));
    const place = own ? `${location.slice(0, -`${name}/SKILL.md`.length)}NAME${own}SKILL.md` : location;
    if (note) whole.set(name, entry + SKILL_END);
    else skills.push({ name, place });
  }
  return { skills, whole };
}

/**
 * Each place once, followed by its names and then its glosses.
 * @param {Skill[]} skills
 * @param {string[]} catalogue
 */
function writeListing(skills, catalogue) {
  const glossed = catalogue.filter((line) => line.startsWith("- "));
  const glosses = new Map(glossed.map((line) => [line.slice(2).split(": ")[0], line]));
  const [heading = "", ...onward] = catalogue.filter((line) => !/^(- |<)/.test(line));
  /** @type {Map<string, string[]>} */
  const places = new Map();
  for (const { name, place } of skills) {
    if (!heading.includes(TOO_MANY) || glosses.has(name)) places.set(place, [...(places.get(place) ?? []), name]);
  }
  const lines = [...places].flatMap(([place, names]) => {
    const bare = names.filter((name) => !glosses.has(name)).map((name) => (name.includes(",") ? `\`${name}\`` : name));
    const location = place && `<location>${inert(place)}</location> `;
    return [(location + inert(bare.join(","))).trimEnd(), ...names.map((name) => glosses.get(name))];
  });
  return [heading, ...lines, ...onward].filter(Boolean).join("\n");
}

export class Router {
  /** @type {Map<string, Catalogue | undefined>} */
  #catalogues = new Map();
  #knowsFormat = true;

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
      const [, words, places] = /<skillroute>\n(.*)<\/skillroute>\n(\{.*\})?/s.exec(text) ?? [];
      if (!words) return undefined;
      /** @type {[string, string[]][]} */
      const files = Object.entries(JSON.parse(places ?? "{}"));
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
    }
    return catalogue;
  }

  /**
   * The short form of an `<available_skills>` block, or `undefined` to leave it.
   * @param {string} block
   * @param {{conversation?: string | undefined, loadsByName?: boolean, isCut?: boolean}} host
   */
  shorten(block, { conversation, loadsByName, isCut }) {
    const listing = readListing(block);
    const catalogue = this.#catalogueOf(conversation);
    this.#knowsFormat = listing !== undefined;
    if (!listing || !catalogue) return undefined;
    const listed = new Set([...listing.skills.map((skill) => skill.name), ...listing.whole.keys()]);
    const cut = catalogue.skills.filter((skill) => isCut && !listed.has(skill.name));
    // A folder that the host writes with `~` is not given a second time in full.
    const spellings = new Map(listing.skills.map(({ place }) => [place.replace(/^~(?=[/\\])/, homedir), place]));
    const skills = [
      ...listing.skills,
      ...cut.map(({ name, place }) => ({ name, place: spellings.get(place) ?? place })),
    ];
    const shown = loadsByName ? skills.map(({ name }) => ({ name, place: "" })) : skills;
    return `${OPEN}${[...listing.whole.values()].join("")}${writeListing(shown, catalogue.lines)}\n${CLOSE}`;
  }

  /**
   * Runs the hook, and gives the text that it has for the agent. Whatever goes wrong, that is none.
   * @param {Conversation} conversation
   * @param {object} event
   * @returns {Promise<string>}
   */
  async #ask({ id, cwd }, event) {
    try {
      const { command, timeout_seconds } = this.#settings();
      const payload = JSON.stringify({ ...event, session_id: id, cwd });
      const output = await new Promise((resolve, reject) => {
        const limits = { timeout: timeout_seconds * 1000, windowsHide: true };
        const child = execFile(command[0], command.slice(1), { ...limits, killSignal: "SIGKILL" }, (error, stdout) =>
          error ? reject(error) : resolve(stdout),
        );
        child.stdin?.on("error", reject).end(payload);
      });
      const { context } = JSON.parse(output);
      return typeof context === "string" ? context : "";
    } catch {
      return "";
    }
  }

  /** @param {Conversation} conversation @param {unknown} prompt */
  hint(conversation, prompt) {
    const extra = { shrinks_listing: this.#knowsFormat };
    return this.#ask(conversation, { hook_event_name: "UserPromptSubmit", prompt, extra });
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
