// skillroute's plugin for OpenCode. `skillroute install opencode` writes this file, and `uninstall` removes it.
//
// Version 1 calls `server`, and version 2 calls `setup`.

import { fileURLToPath } from "node:url";
import { Router, sizesOf } from "./router.mjs";

// OpenCode does not escape descriptions, so the closing tag alone may be part of one.
const LISTING =
  /(?<=^Use the skill tool to load [^\n]*\n(?:[^\n]*\n)?)<available_skills>\n.*?\n {2}<\/skill>\n<\/available_skills>/ms;

/**
 * @typedef {{type: string, text?: string}} Text
 * @typedef {Text & {id: string, sessionID: string, messageID: string, synthetic?: boolean}} Part
 * @typedef {{skillroute?: string}} Metadata
 * @typedef {{
 *   prompt: {sessionID: string, prompt: {text: string}, metadata?: Metadata},
 *   context: {sessionID: string, system: Text[], messages: {content: Text[], metadata?: Metadata}[]},
 *   compaction: {sessionID: string},
 * }} SessionEvents
 * @typedef {{sessionID: string, tool: string, input: unknown, status: string}} ToolEvent
 * @typedef {{
 *   location: {directory: string},
 *   session: {hook<Name extends keyof SessionEvents>(name: Name, handler: (event: SessionEvents[Name]) => unknown): unknown},
 *   tool: {hook(name: string, handler: (event: ToolEvent) => unknown): unknown},
 * }} Context
 */

/** What both versions do for one project. @param {string} directory */
function open(directory) {
  const router = new Router(fileURLToPath(new URL(".", import.meta.url)));
  /** @param {string} id */
  const conversationOf = (id) => ({ id, cwd: directory });

  /** The parts of a system prompt, with the listing shortened. @param {string | undefined} id @param {string[]} texts */
  async function shorten(id, texts) {
    let sizes;
    const replace = (/** @type {string} */ block) => {
      const short = router.shorten(block, { conversation: id, loadsByName: true });
      sizes = short ? sizesOf(block, short) : undefined;
      return short ?? block;
    };
    const shortened = texts.map((text) => (typeof text === "string" ? text.replace(LISTING, replace) : text));
    if (id) await router.report(conversationOf(id), sizes, texts.join("\n"));
    return shortened;
  }
  return { router, conversationOf, shorten };
}

/** @param {{directory: string}} project */
async function server({ directory }) {
  process.env.SKILLROUTE_OPENCODE_2 = "0";
  const { router, conversationOf, shorten } = open(directory);
  /** A typed command reaches `chat.message` as its whole text. @type {Map<string, string>} */
  const typed = new Map();

  return {
    /** @param {{sessionID?: string}} input @param {{system?: unknown}} output */
    async "experimental.chat.system.transform"(input, { system }) {
      if (Array.isArray(system)) Object.assign(system, await shorten(input.sessionID, system));
    },

    /** @param {{sessionID: string, command: string, arguments: string}} input */
    async "command.execute.before"(input) {
      typed.set(input.sessionID, `/${input.command} ${input.arguments}`);
    },

    /** @param {{sessionID: string}} input @param {{parts?: Part[]}} output */
    async "chat.message"({ sessionID }, { parts }) {
      const last = Array.isArray(parts) && parts.at(-1);
      if (!last) return;
      const words = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text);
      const prompt = typed.get(sessionID) ?? words.join("\n");
      typed.delete(sessionID);
      const { context: text } = await router.hint(conversationOf(sessionID), prompt);
      // Parts are read back in the order of their ids.
      const place = { id: `${last.id}s`, sessionID, messageID: last.messageID };
      if (text) parts.push({ ...place, type: "text", text, synthetic: true });
    },

    /** @param {{sessionID: string, tool: string, args: unknown}} input */
    async "tool.execute.after"(input) {
      await router.used(conversationOf(input.sessionID), input.tool, input.args);
    },

    /** @param {{event: {type: string, properties: {sessionID: string}}}} input */
    async event({ event }) {
      if (event.type === "session.compacted") await router.compacted(conversationOf(event.properties.sessionID));
    },
  };
}

/** @param {Context} host */
async function setup({ location, session, tool }) {
  // This version names skills by their folders, which the hook and the agent's commands must know.
  process.env.SKILLROUTE_OPENCODE_2 = "1";
  const { router, conversationOf, shorten } = open(location.directory);

  // A hint is stored beside its prompt, so that the user's own text stays as it was typed.
  await session.hook("prompt", async (event) => {
    const { context } = await router.hint(conversationOf(event.sessionID), event.prompt.text);
    if (context) event.metadata = { ...event.metadata, skillroute: context };
  });
  await session.hook("context", async ({ sessionID, system, messages }) => {
    const texts = system.map((part) => part.text ?? "");
    for (const [at, text] of (await shorten(sessionID, texts)).entries()) {
      if (text !== texts[at]) system[at] = { ...system[at], type: "text", text };
    }
    for (const { content, metadata } of messages) {
      if (metadata?.skillroute) content.push({ type: "text", text: `\n\n${metadata.skillroute}` });
    }
  });
  await session.hook("compaction", (event) => router.compacted(conversationOf(event.sessionID)));
  await tool.hook("execute.after", async (event) => {
    if (event.status === "completed") await router.used(conversationOf(event.sessionID), event.tool, event.input);
  });
}

export default { id: "skillroute", server, setup };
