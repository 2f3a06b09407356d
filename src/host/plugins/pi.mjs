// skillroute's extension for pi. `skillroute install pi` writes this file, and `uninstall` removes it.

import { fileURLToPath } from "node:url";
import { Router } from "./router.mjs";

const SECTION = /^<skills>\n(The following skills [^<]*)(<available_skills>\n.*?<\/available_skills>)\n<\/skills>$/ms;

/**
 * @typedef {{cwd: string, sessionManager: {getSessionId(): string}}} Context
 * @typedef {{
 *   before_agent_start: {
 *     prompt?: string,
 *     systemPrompt?: string,
 *     systemPromptOptions?: {sections?: Record<string, string>, forceSystemPrompt?: string},
 *   },
 *   tool_result: {toolName: string, input: unknown, isError: boolean},
 *   session_compact: unknown,
 * }} Events
 */

/** @param {{on<Name extends keyof Events>(name: Name, handler: (event: Events[Name], context: Context) => unknown): void}} pi */
export default function skillroute(pi) {
  const router = new Router(fileURLToPath(new URL(".", import.meta.url)));
  /** @param {Context} context */
  const conversationOf = (context) => ({ id: context.sessionManager.getSessionId(), cwd: context.cwd });

  pi.on("before_agent_start", async (event, context) => {
    const conversation = conversationOf(context);
    // The hook comes first, since it brings the catalogue up to date.
    const hint = await router.hint(conversation, event.prompt);
    const options = event.systemPromptOptions;
    const [, introduction, block] = SECTION.exec(event.systemPrompt ?? "") ?? [];
    const short = block && router.shorten(block, { conversation: conversation.id });
    if (short && options?.forceSystemPrompt) {
      // An earlier extension has replaced the whole prompt, so pi ignores its sections.
      options.forceSystemPrompt = options.forceSystemPrompt.replace(block, () => short);
    } else if (short && options?.sections) {
      options.sections.skills = introduction + short;
    }
    return hint ? { message: { customType: "skillroute", content: hint, display: false } } : undefined;
  });

  pi.on("tool_result", async (event, context) => {
    if (!event.isError) await router.used(conversationOf(context), event.toolName, event.input);
  });

  pi.on("session_compact", (_event, context) => router.compacted(conversationOf(context)));
}
