// skillroute's plugin for OpenClaw. `skillroute install openclaw` writes this file, and `uninstall` removes it.
//
// No hook sees the system prompt, but a text transform does. So no setting has to hide the listing, and without this
// plugin it is whole again.

import { Router } from "./router.mjs";

// The lines that go say again what the heading above them does, or that the listing was cut.
const LISTING =
  /(?<=^## Skills\n(?:[^\n]+\n){1,8}?)(⚠️ Skills [^\n]*\n+)?The following skills [^\n]*\n[^\n]*\n([^\n]*\n)\n(<available_skills>\n.*?<\/available_skills>)/ms;
const OWN_TURNS = ["heartbeat", "memory"];

/**
 * @typedef {{prompt: string, currentUserMessage?: string}} Prompt
 * @typedef {{sessionId?: string, agentId?: string, workspaceDir?: string, trigger?: string}} Context
 * @typedef {{
 *   before_model_resolve: Prompt,
 *   before_prompt_build: Prompt,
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
    const conversationOf = ({ sessionId = "", agentId = "", workspaceDir }) => {
      if (workspaceDir) workspaces.set(agentId, workspaceDir);
      return { id: sessionId, cwd: workspaces.get(agentId) ?? "" };
    };

    /** @param {string[]} match */
    const shorten = (...[all = "", warning = "", aboutPaths = "", block = ""]) => {
      const short = router.shorten(block, { isCut: warning.includes("truncated") });
      return short ? aboutPaths + short : all;
    };
    api.registerTextTransforms?.({ input: [{ from: LISTING, to: shorten }] });

    /** @param {Prompt} event @param {Context} context */
    const hintFor = (event, context) => {
      const prompt = OWN_TURNS.includes(context.trigger ?? "") ? "" : (event.currentUserMessage ?? event.prompt);
      return router.hint(conversationOf(context), prompt);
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

    api.on("after_tool_call", async (event, context) => {
      if (!event.error) await router.used(conversationOf(context), event.toolName, event.params);
    });
  },
};
