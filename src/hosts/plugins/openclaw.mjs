// skillroute's plugin for OpenClaw. `skillroute install openclaw` writes this file, and `uninstall` removes it.
//
// No hook sees the system prompt, but a text transform does. So no setting has to hide the listing, and without this
// plugin it is whole again.

import { Router, sizesOf } from "./router.mjs";

// The lines that go say again what the heading above them does, or that the listing was cut.
const LISTING =
  /(?<=^## Skills\n(?:[^\n]+\n){1,8}?)(⚠️ Skills [^\n]*\n+)?The following skills [^\n]*\n[^\n]*\n([^\n]*\n)\n(<available_skills>\n.*?<\/available_skills>)/ms;
const OWN_TURNS = ["heartbeat", "memory"];
const REMEMBERED_LISTINGS = 32;

/**
 * The sizes of each listing that we gave out. A transform is not told whose text it has, so a run finds its own here.
 * OpenClaw loads this file more than once, and takes the transform and the hooks from different copies.
 * @type {Map<string, import("./router.mjs").Sizes>}
 */
const listings = Reflect.get(globalThis, Symbol.for("skillroute.listings")) ?? new Map();
Reflect.set(globalThis, Symbol.for("skillroute.listings"), listings);

/**
 * @typedef {{prompt: string, currentUserMessage?: string}} Prompt
 * @typedef {{sessionId?: string, sessionKey?: string, agentId?: string, workspaceDir?: string, trigger?: string}} Context
 * @typedef {{
 *   before_model_resolve: Prompt,
 *   before_prompt_build: Prompt,
 *   llm_input: {systemPrompt?: string},
 *   after_tool_call: {toolName: string, params: unknown, error?: string},
 * }} Events
 * @typedef {{
 *   rootDir: string,
 *   on<Name extends keyof Events>(name: Name, handler: (event: Events[Name], context: Context) => unknown): void,
 *   registerTextTransforms?(transforms: {input: {from: RegExp, to: (...match: string[]) => string}[]}): void,
 * }} Api
 */

export default {
  id: "skillroute",
  name: "skillroute",

  /** @param {Api} api */
  register(api) {
    const router = new Router(api.rootDir);
    /** A tool's event does not say where its agent works. @type {Map<string, string>} */
    const workspaces = new Map();
    /** @param {Context} context */
    const conversationOf = ({ sessionId = "", sessionKey, trigger, agentId = "", workspaceDir }) => {
      if (workspaceDir) workspaces.set(agentId, workspaceDir);
      return { id: sessionId, key: sessionKey, trigger, cwd: workspaces.get(agentId) ?? "" };
    };

    /** @param {string[]} match */
    const shorten = (...[all = "", warning = "", aboutPaths = "", block = ""]) => {
      const short = router.shorten(block, { isCut: warning.includes("truncated") });
      const text = short && short !== block ? aboutPaths + short : all;
      if (short) {
        listings.delete(text);
        listings.set(text, sizesOf(all, text));
        for (const oldest of [...listings.keys()].slice(0, -REMEMBERED_LISTINGS)) listings.delete(oldest);
      }
      return text;
    };
    api.registerTextTransforms?.({ input: [{ from: LISTING, to: shorten }] });

    /** @param {Prompt} event @param {Context} context */
    const hintFor = async (event, context) => {
      const prompt = OWN_TURNS.includes(context.trigger ?? "") ? "" : (event.currentUserMessage ?? event.prompt);
      return (await router.hint(conversationOf(context), prompt)).context;
    };
    /** The hook brings the catalogue up to date, so it runs before the system prompt is made. @type {Map<unknown, string>} */
    const hints = new Map();
    api.on("before_model_resolve", async (event, context) => {
      hints.set(context.sessionId, await hintFor(event, context));
    });
    api.on("before_prompt_build", async (event, context) => {
      const hint = hints.get(context.sessionId) ?? (await hintFor(event, context));
      hints.delete(context.sessionId);
      return hint ? { appendContext: hint } : undefined;
    });

    api.on("llm_input", async ({ systemPrompt = "" }, context) => {
      const [, sizes] = [...listings].reverse().find(([text]) => systemPrompt.includes(text)) ?? [];
      await router.report(conversationOf(context), sizes, systemPrompt);
    });

    api.on("after_tool_call", async (event, context) => {
      if (!event.error) await router.used(conversationOf(context), event.toolName, event.params);
    });
  },
};
