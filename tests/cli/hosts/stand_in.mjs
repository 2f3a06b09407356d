// Plays one turn of a host towards its installed plugin, and prints the system prompt and the hint.
// Usage: node stand_in.mjs HOST FOLDER < {"system": ..., "prompt": ..., "session": ..., "load": ...}

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const [host, folder] = process.argv.slice(2);
const { system, prompt, session, load } = JSON.parse(readFileSync(0, "utf8"));
const cwd = process.cwd();
const handlers = {};
const on = (name, handler) => Object.assign(handlers, { [name]: handler });
const plugin = async (file) => (await import(pathToFileURL(join(folder, file)))).default;

const hosts = {
  async pi() {
    (await plugin("extensions/skillroute/index.js"))({ on });
    const context = { cwd, sessionManager: { getSessionId: () => session } };
    const event = { prompt, systemPrompt: system, systemPromptOptions: { sections: {} } };
    const hint = (await handlers.before_agent_start(event, context))?.message.content;
    await handlers.tool_result({ toolName: "read", input: { path: load }, isError: false }, context);
    const { skills } = event.systemPromptOptions.sections;
    return { hint, system: skills ? system.replace(/(?<=<skills>\n).*(?=\n<\/skills>)/s, () => skills) : system };
  },

  async opencode() {
    const hooks = await (await plugin("plugins/skillroute.js")).server({ directory: cwd });
    const output = { parts: [{ id: "prt_1", messageID: "msg_1", type: "text", text: prompt }], system: [system] };
    await hooks["chat.message"]({ sessionID: session }, output);
    await hooks["experimental.chat.system.transform"]({ sessionID: session }, output);
    await hooks["tool.execute.after"]({ sessionID: session, tool: "read", args: { filePath: load } });
    return { hint: output.parts[1]?.text, system: output.system[0] };
  },

  async opencode2() {
    const { setup } = await plugin("plugins/skillroute.js");
    await setup({ location: { directory: cwd }, session: { hook: on }, tool: { hook: on } });
    const said = { sessionID: session, prompt: { text: prompt } };
    await handlers.prompt(said);
    const messages = [{ content: [{ type: "text", text: prompt }], metadata: said.metadata }];
    const request = { sessionID: session, system: [{ type: "text", text: system }], messages };
    await handlers.context(request);
    await handlers["execute.after"]({ sessionID: session, tool: "skill", input: { id: "loom" }, status: "completed" });
    return { hint: messages[0].content[1]?.text, system: request.system[0].text };
  },

  async openclaw() {
    const registerTextTransforms = ({ input: [{ from, to }] }) => on("transform", (text) => text.replace(from, to));
    const rootDir = join(folder, "extensions/skillroute");
    (await plugin("extensions/skillroute/index.mjs")).register({ rootDir, on, registerTextTransforms });
    const context = { sessionId: session, workspaceDir: cwd };
    await handlers.before_model_resolve({ prompt }, context);
    const text = handlers.transform(system);
    const reply = await handlers.before_prompt_build({ prompt }, context);
    await handlers.llm_input({ systemPrompt: text }, context);
    await handlers.after_tool_call({ toolName: "read", params: { path: load } }, { sessionId: session });
    return { hint: reply?.appendContext, system: text };
  },
};
console.log(JSON.stringify({ hint: "", ...JSON.parse(JSON.stringify(await hosts[host]())) }));
