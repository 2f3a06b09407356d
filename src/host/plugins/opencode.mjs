// skillroute's plugin for OpenCode. `skillroute install opencode` writes this file, and `uninstall` removes it.

import { fileURLToPath } from "node:url";
import { Router } from "./router.mjs";

// OpenCode does not escape descriptions, so the closing tag alone may be part of one.
const LISTING =
  /^(Use the skill tool to load [^\n]*\n)(<available_skills>\n.*?<\/location>\n {2}<\/skill>\n<\/available_skills>)/ms;

/** @typedef {{id: string, sessionID: string, messageID: string, type: string, text?: string, synthetic?: boolean}} Part */

/** @param {{directory: string}} project */
export default async function skillroute({ directory }) {
  const router = new Router(fileURLToPath(new URL(".", import.meta.url)));
  /** @param {string} id */
  const conversationOf = (id) => ({ id, cwd: directory });
  /** A typed command reaches `chat.message` as its whole text. @type {Map<string, string>} */
  const typed = new Map();

  return {
    /** @param {{sessionID?: string}} input @param {{system?: unknown}} output */
    async "experimental.chat.system.transform"(input, { system }) {
      const host = { conversation: input.sessionID, loadsByName: true };
      if (!Array.isArray(system)) return;
      for (const [at, text] of system.entries()) {
        if (typeof text !== "string") continue;
        system[at] = text.replace(LISTING, (_, before, block) => before + (router.shorten(block, host) ?? block));
      }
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
      const text = await router.hint(conversationOf(sessionID), prompt);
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
