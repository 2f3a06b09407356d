// The router, with JavaScript's conveniences around the native one. index.d.ts describes each call.

const { randomUUID } = require("node:crypto");
const { existsSync } = require("node:fs");
const { homedir } = require("node:os");
const { resolve } = require("node:path");
const { fileURLToPath } = require("node:url");
const { Connection } = require("./connection.js");
const { InvalidInput } = require("./errors.js");
const { camelCased, toJson } = require("./json.js");

/** @import * as Api from "./index.js" */

const OPTIONS = ["entries", "kind", "sources", "index", "settings", "model", "ledger", "wording", "onWarning"];

/** @type {FinalizationRegistry<InstanceType<typeof Connection>>} */
const dropped = new FinalizationRegistry((connection) => connection.close());

/** @implements {Api.Router} */
class Router {
  /** Or why the options cannot be used. @type {InstanceType<typeof Connection> | { error: unknown }} */
  #connection;
  #warn = warnNode;

  /** @param {Api.RouterOptions} [options] */
  constructor(options = {}) {
    try {
      const { entries, kind, sources, index, settings, model, ledger, wording, onWarning } = only(options, OPTIONS);
      this.#warn = onWarning ?? warnNode;
      if (typeof this.#warn !== "function") throw new InvalidInput("`onWarning` must be a function; correct it");
      const opening = {
        // No command could reach a private folder, so its entries count as being in memory.
        entries: entries != null ? listed(entries) : index == null ? [] : null,
        kind: kind ?? "skill",
        sources: sources == null ? null : [listed(sources)].flat().map((source) => pathOf("sources", source)),
        settings: settings ?? {},
        model:
          model instanceof URL || (typeof model === "string" && existsSync(model)) ? pathOf("model", model) : model,
        ledger: ledger ?? true,
        wording,
      };
      this.#connection = new Connection(index == null ? undefined : pathOf("index", index), opening, this.#warn);
      dropped.register(this, this.#connection);
    } catch (error) {
      this.#connection = { error };
    }
  }

  async ready() {
    await this.#call();
  }

  /** @type {Api.Router["add"]} */
  async add(entries) {
    return this.#call({ call: "add", entries: listed(entries) });
  }

  /** @type {Api.Router["remove"]} */
  async remove(ids) {
    await this.#call({ call: "remove", ids: [listed(ids)].flat() });
  }

  async build() {
    return camelCased(await this.#call({ call: "build" }));
  }

  /** @type {Api.Router["startup"]} */
  async startup(conversation) {
    return this.#answer(await this.#call({ call: "startup", conversation: idOf(conversation) }));
  }

  /** @type {Api.Router["route"]} */
  async route(query, options = {}) {
    const { hint, everything } = only(options, ["hint", "conversation", "phase", "scope", "everything"]);
    return this.#answer(await this.#call({ call: "route", ...asked(query, options), hint, everything }));
  }

  /** @template T @param {string} query @param {Api.ToolsOptions} [options] @returns {Promise<Api.Tools<T>>} */
  async tools(query, options = {}) {
    const { format = "openai", withSearch = false } = only(options, ["format", "withSearch", "conversation", "phase"]);
    const request = asked(query, options);
    const conversation = request.conversation ?? (withSearch ? randomUUID() : null);
    const [sent, done] = await this.#call({ call: "tools", ...request, conversation, format, with_search: withSearch });
    const { hint = "", toolIds, ...answer } = this.#answer(done);
    // A model may call a tool named "constructor".
    const ids = Object.assign(Object.create(null), toolIds);
    const beside = { ids, answer, format, conversation, withSearch, hint, messages: JSON.parse(sent ?? "[]") };
    // They are not enumerable, so that the array compares and copies as the plain one that an API takes.
    const tools = JSON.parse(answer.text);
    for (const [name, value] of Object.entries(beside)) Object.defineProperty(tools, name, { value });
    return tools;
  }

  /** @type {Api.Router["resolve"]} */
  async resolve(tools, name, input) {
    if (!tools?.withSearch)
      throw new InvalidInput("pass the very array that `withSearch: true` gave; add yours by `push`");
    const query = typeof input === "string" ? input : toJson(input ?? {});
    const { format, conversation } = tools;
    const call = JSON.parse(await this.#call({ call: "resolve", name, query, format, conversation }));
    for (const warning of call.warnings ?? []) this.#warn(warning);
    return call.action === "run"
      ? { id: call.id, name: call.name, arguments: call.arguments, reply: null, isError: false }
      : { id: null, name: null, arguments: null, reply: call.content, isError: call.is_error };
  }

  /** @type {Api.Router["searchTools"]} */
  async searchTools(tools, input) {
    return { reply: /** @type {Api.Reply} */ ((await this.resolve(tools, "search_tools", input)).reply), tools };
  }

  /** @type {Api.Router["search"]} */
  async search(query, top = 10) {
    const most = typeof top === "number" ? Math.min(Math.max(top, 0), 2 ** 31) : top;
    return (await this.#call({ call: "search", ...asked(query, {}), top: most })).map(candidate);
  }

  async list() {
    return camelCased(await this.#call({ call: "list" }));
  }

  /** @type {Api.Router["load"]} */
  async load(id, conversation) {
    return { warnings: [], ...(await this.#call({ call: "load", id, conversation: idOf(conversation) })) };
  }

  /** @type {Api.Router["observe"]} */
  async observe(reply, conversation) {
    return this.#call({ call: "observe", reply, conversation: idOf(conversation) });
  }

  /** @type {Api.Router["evaluate"]} */
  async evaluate(cases, options = {}) {
    const { hint, withSearch } = only(options, ["hint", "withSearch"]);
    const all = [listed(cases)].flat();
    return camelCased(await this.#call({ call: "evaluate", cases: all, hint, with_search: withSearch }));
  }

  async stats() {
    return camelCased(await this.#call({ call: "stats" }));
  }

  async close() {
    if (this.#connection instanceof Connection) await this.#connection.close();
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }

  [Symbol.dispose]() {
    this.close();
  }

  /** @param {Record<string, unknown>} [fields] */
  #call(fields) {
    if (this.#connection instanceof Connection) return this.#connection.call(fields);
    throw this.#connection.error;
  }

  /** The program leaves out the fields that have their usual value. @param {any} done */
  #answer(done) {
    const answer = { ...camelCased(done), repaired: done.repaired ?? null, warnings: done.warnings ?? [] };
    for (const warning of answer.warnings) this.#warn(warning);
    return { ...answer, candidates: answer.candidates.map(candidate) };
  }
}

/** @param {Api.Candidate} found */
function candidate(found) {
  const { expanded = [], manual = false, repeated = false } = found;
  return { ...found, expanded, manual, repeated };
}

/** @param {string} warning */
function warnNode(warning) {
  process.emitWarning(warning, "SkillrouteWarning");
}

/** A misspelt option must not pass for its default. @template T @param {T} options @param {string[]} names */
function only(options, names) {
  const isObject = typeof options === "object" && options !== null && !Array.isArray(options);
  if (!isObject) throw new InvalidInput(`the options must be an object, with any of ${names.join(", ")}`);
  const unknown = Object.keys(options).find((name) => !names.includes(name));
  if (unknown) throw new InvalidInput(`\`${unknown}\` is no option here; use one of ${names.join(", ")}`);
  return options;
}

/** @param {string} query @param {Api.RouteOptions} options */
function asked(query, { conversation, phase, scope }) {
  if (typeof query !== "string") {
    throw new InvalidInput(`the query must be a string, not ${typeof query}; pass the text of the user's message`);
  }
  return { query, conversation: idOf(conversation), phase: idOf(phase), scope: idOf(scope) };
}

/** A chat's id is often a number. An object is left to be refused, as all would be "[object Object]". @param {unknown} id */
function idOf(id) {
  return typeof id === "number" || typeof id === "bigint" ? String(id) : id === "" ? null : (id ?? null);
}

/** A string or a map is not to be taken for its letters or its pairs. @param {any} items */
function listed(items) {
  if (typeof items === "function" || items?.[Symbol.asyncIterator]) {
    throw new InvalidInput("a function or a stream cannot be read here; collect its items in an array");
  }
  return typeof items === "object" && items?.[Symbol.iterator] && !(items instanceof Map) ? [...items] : items;
}

/** Absolute, since the app may change its working folder. @param {string} option @param {unknown} path */
function pathOf(option, path) {
  if (path instanceof URL && path.protocol === "file:") return fileURLToPath(path);
  if (typeof path !== "string" || path === "" || path.includes("\0")) {
    throw new InvalidInput(`\`${option}\` must be a path or a file URL; correct it`);
  }
  return resolve(path.replace(/^~(?=$|[/\\])/, homedir));
}

module.exports = { Router };
