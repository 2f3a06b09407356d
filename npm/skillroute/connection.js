// Keeps a router's program running. One that has died is started again, and told what the router held.

const { Child } = require("./child.js");
const errors = require("./errors.js");
const { toJson } = require("./json.js");

const ADD_NOTHING = toJson({ call: "add", entries: [] });

/** @param {import("./child.js").Reply} reply */
function resultOf({ done, error, message }) {
  if (error) throw new errors[error](message);
  return done;
}

class Connection {
  #index;
  #opening;
  #warn;
  /** @type {InstanceType<typeof Child> | undefined} */
  #child;
  /** Unset after a failure, so that the next call tries again. @type {Promise<InstanceType<typeof Child>> | undefined} */
  #opened;
  /** The last call that added or removed each id, oldest first. @type {Map<string, { line: string }>} */
  #changes = new Map();
  /** @type {Set<Promise<unknown>>} */
  #pending = new Set();
  /** @type {Promise<void> | undefined} */
  #closed;

  /** @param {string | undefined} index @param {object} options @param {(warning: string) => void} warn */
  constructor(index, options, warn) {
    this.#index = index;
    this.#opening = toJson({ call: "open", ...options });
    this.#warn = warn;
    this.#open();
  }

  /** Without `fields` it only waits for the index. @param {Record<string, any>} [fields] @returns {Promise<any>} */
  async call(fields) {
    if (this.#closed) throw new errors.ProgramError("this router is closed; make a new one");
    const answered = this.#ask(fields);
    if (this.#pending.add(answered).size === 1) this.#child?.hold(true);
    try {
      return resultOf(await answered);
    } finally {
      this.#pending.delete(answered);
      if (this.#pending.size === 0 && !this.#closed) this.#child?.hold(false);
    }
  }

  close() {
    this.#closed ??= Promise.allSettled(this.#pending).then(() => {
      this.#child?.hold(true);
      this.#child?.end();
      return this.#child?.ended;
    });
    return this.#closed;
  }

  /** @param {Record<string, any>} [fields] @returns {Promise<import("./child.js").Reply>} */
  async #ask(fields) {
    // Written now, since the caller may go on to change its objects.
    const line = fields && toJson(fields);
    const child = await this.#open();
    if (!line) return {};
    const reply = await child.send(line);
    if (reply.error) return reply;
    const added = { line };
    for (const id of fields.call === "add" ? reply.done : (fields.ids ?? [])) {
      this.#changes.delete(id);
      this.#changes.set(id, fields.call === "add" ? added : { line: toJson({ call: "remove", ids: [id] }) });
    }
    return reply;
  }

  #open() {
    if (!this.#opened || this.#child?.failure) {
      const opened = this.#start();
      this.#opened = opened;
      // The calls report a failure, so it is never an unhandled rejection.
      opened.catch(() => {
        if (this.#opened === opened) this.#opened = undefined;
      });
    }
    return this.#opened;
  }

  async #start() {
    const failure = this.#opened && this.#child?.failure;
    this.#child = undefined;
    const child = new Child(this.#index);
    this.#child = child;
    child.hold(this.#pending.size > 0);
    try {
      const warnings = resultOf(await child.send(this.#opening));
      const lines = [...new Set(this.#changes.values())].map((change) => change.line);
      // An id that was added and removed again is unknown now, and that refusal does no harm.
      if (lines.length > 0) await Promise.all([ADD_NOTHING, ...lines].map((line) => child.send(line)));
      const loss = this.#index ? "" : ", and without `index` its ledger and conversations are lost";
      if (failure) this.#warn(`the native program had ended; it runs again with the same entries${loss}`);
      for (const warning of warnings) this.#warn(warning);
      return child;
    } catch (error) {
      child.end();
      await child.ended;
      throw error;
    }
  }
}

module.exports = { Connection };
