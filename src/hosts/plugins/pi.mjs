// skillroute's extension for pi. `skillroute install pi` writes this file, and `uninstall` removes it.

import { fileURLToPath } from "node:url";
import { Router, sizesOf } from "./router.mjs";

const SECTION = /^<skills>\n(The following skills [^<]*)(<available_skills>\n.*?<\/available_skills>)\n<\/skills>$/ms;

/**
 * @typedef {{
 *   cwd: string,
 *   sessionManager: {getSessionId(): string},
 *   hasUI?: boolean,
 *   ui: {notify(message: string, level: string): void},
 * }} Context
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
    const notices = context.hasUI ? "shown" : "spoken";
    // The hook comes first, since it brings the catalogue up to date.
    const answers = [await router.hint(conversation, event.prompt, notices)];
    const { systemPrompt = "", systemPromptOptions: options } = event;
    const [, introduction, block = ""] = SECTION.exec(systemPrompt) ?? [];
    const short = router.shorten(block, { conversation: conversation.id });
    let sizes;
    if (short && options?.forceSystemPrompt?.includes(block)) {
      // An earlier extension has replaced the whole prompt, so pi ignores its sections.
      options.forceSystemPrompt = options.forceSystemPrompt.replace(block, () => short);
      sizes = sizesOf(block, short);
    } else if (short && options?.sections) {
      if (short !== block) options.sections.skills = introduction + short;
      sizes = sizesOf(block, short);
    }
    answers.push((await router.report(conversation, sizes, systemPrompt, notices)) ?? { context: "", notice: "" });
    for (const { notice } of answers) if (notice && context.hasUI) context.ui.notify(notice, "warning");
    const content = answers.flatMap((answer) => answer.context || []).join("\n");
    return content ? { message: { customType: "skillroute", content, display: false } } : undefined;
  });

  pi.on("tool_result", async (event, context) => {
    if (!event.isError) await router.used(conversationOf(context), event.toolName, event.input);
  });

  pi.on("session_compact", (_event, context) => router.compacted(conversationOf(context)));
}
