// An agent with the Vercel AI SDK that sends only the skills and tools that a prompt needs.
//
// Copy this folder into a project that has skillroute's tarballs installed. Then, with Node.js 22.18 or later:
//   npm install ai @ai-sdk/openai zod
//   node agent.mts MODEL path/to/fixtures/skills "weather forecast for Osaka" "write the release notes"

import { openai } from "@ai-sdk/openai";
import { generateText, isStepCount, type ModelMessage, tool, wrapLanguageModel } from "ai";
import { Router } from "skillroute";
import { z } from "zod";
import { toolRouting } from "./tool-routing.mts";

const [modelName, folder, ...prompts] = process.argv.slice(2);
if (!modelName || !folder) {
  console.error("Usage: node agent.mts MODEL SKILLS PROMPT...");
  process.exit(2);
}

const conversation = "chat-1";
// A real agent also passes `index`, to keep its ledger.
const skills = new Router({ sources: folder });

// The catalogue tells the model to use these three.
const skillTools = {
  load_skill: tool({
    description: "Read a skill whole.",
    inputSchema: z.object({ id: z.string() }),
    // The SDK hands the model an error's message, which here suggests near ids.
    execute: async ({ id }) => (await skills.load(id, conversation)).text,
  }),
  search_skills: tool({
    description: "Find the skills for a task.",
    inputSchema: z.object({ query: z.string() }),
    execute: async ({ query }) => (await skills.route(query, { conversation })).text,
  }),
  list_skills: tool({
    description: "List every skill with its description.",
    inputSchema: z.object({}),
    execute: async () => (await skills.route("", { conversation, everything: true })).text,
  }),
};

// Routing pays with dozens of tools. These three stand for yours.
const execute = () => "The example's tools do nothing. Yours would run here.";
const ownTools = {
  get_weather: tool({
    description: "Get the weather forecast for a city.",
    inputSchema: z.object({ city: z.string() }),
    execute,
  }),
  send_mail: tool({
    description: "Send an email.",
    inputSchema: z.object({ to: z.email(), body: z.string() }),
    execute,
  }),
  book_room: tool({
    description: "Book a meeting room.",
    inputSchema: z.object({ day: z.iso.date(), seats: z.int() }),
    execute,
  }),
};

const toolRouter = new Router({ kind: "tool", settings: { pin: Object.keys(skillTools) } });
const { tools, middleware, hint } = await toolRouting(toolRouter, { ...skillTools, ...ownTools }, conversation);
const model = wrapLanguageModel({ model: openai.chat(modelName), middleware });
const instructions = (await skills.startup()).text;
const messages: ModelMessage[] = [];

for (const prompt of prompts) {
  // Most prompts get no hint, and stay as they are.
  const skillHint = (await skills.route(prompt, { hint: true, conversation })).text;
  messages.push({ role: "user", content: prompt + skillHint + (await hint(prompt)) });
  const result = await generateText({ model, instructions, messages, tools, stopWhen: isStepCount(10) });
  messages.push(...result.responseMessages);
  for (const { toolName, input } of result.staticToolResults) console.log(`  ${toolName} ${JSON.stringify(input)}`);
  console.log(result.text);
}

const { priced } = await toolRouter.stats();
console.log(`tools: ${priced.with} fresh tokens in place of ${priced.without}, with a prompt cache`);
