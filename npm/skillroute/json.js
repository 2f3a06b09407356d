// Values on their way to the native program, and back.

const { InvalidInput } = require("./errors.js");

/** Their keys are the caller's ids and names. */
const KEYED_BY_IDS = ["tool_ids", "omitted", "offered_never_loaded"];
const AI_SDK_SCHEMA = Symbol.for("vercel.ai.schema");

/**
 * Without this, these would silently turn into `{}`, `null` or a library's insides.
 * @param {string} key @param {any} value @returns {unknown}
 */
function plain(key, value) {
  if (typeof value === "number" && !Number.isFinite(value)) throw new TypeError(`\`${key}\` is ${value}`);
  if (value instanceof Promise) throw new TypeError(`\`${key}\` is a promise that nothing has awaited`);
  if (value instanceof Set) return [...value];
  if (value instanceof Map) return Object.fromEntries(value);
  if (value?.[AI_SDK_SCHEMA]) return plain(key, value.jsonSchema);
  const standard = value?.["~standard"];
  if (!standard?.validate) return value;
  if (!standard.jsonSchema) throw new TypeError(`this ${standard.vendor} schema cannot give its JSON Schema`);
  return standard.jsonSchema.input({ target: "draft-07" });
}

/** @param {unknown} value @returns {string} */
function toJson(value) {
  try {
    // Half of a surrogate pair, as a cut message may end in, is no reason to refuse it. Only a half is escaped.
    return JSON.stringify(value, plain).replace(/\\\\|\\ud[89a-f]../g, (found) =>
      found[1] === "u" ? "\ufffd" : found,
    );
  } catch (cause) {
    const problem = cause instanceof Error ? cause.message : cause;
    throw new InvalidInput(`${problem}; use objects, arrays, strings and numbers`, { cause });
  }
}

/** A result with its fields in camelCase. @param {any} value @returns {any} */
function camelCased(value) {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(camelCased);
  const fields = Object.entries(value).map(([key, inner]) => [
    key.replace(/_(.)/g, (_, letter) => letter.toUpperCase()),
    KEYED_BY_IDS.includes(key) ? inner : camelCased(inner),
  ]);
  return Object.fromEntries(fields);
}

module.exports = { camelCased, toJson };
