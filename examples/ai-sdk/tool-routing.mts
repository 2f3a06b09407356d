// Tool routing for one conversation with the Vercel AI SDK.
//
// A middleware translates where the SDK meets its model. The model sees `search_tools`, `call_tool` and the pinned
// tools, in an array that never changes. The SDK sees calls of the real tools, so its validation and approvals still work.

import { randomUUID } from "node:crypto";
import { asSchema, dynamicTool, type JSONSchema7, jsonSchema, type LanguageModelMiddleware, type ToolSet } from "ai";
import type { Router } from "skillroute";

type Definition = { function: { name: string; description: string; parameters: JSONSchema7; strict?: boolean } };
type ToolCall = { toolCallId: string; toolName: string; input: string };

/**
 * Adds `own` to a router of tools. Give the SDK `tools` and `middleware`, and add `hint` to each prompt.
 * It handles function tools, and not those that a provider has built in.
 */
export async function toolRouting(router: Router, own: ToolSet, conversation: string = randomUUID()) {
  const definitions = Object.entries(own).map(async ([name, { description, inputSchema }]) => ({
    name,
    description,
    parameters: await asSchema(inputSchema).jsonSchema,
  }));
  await router.add(await Promise.all(definitions));

  const ask = (prompt: string) => router.tools<Definition>(prompt, { withSearch: true, conversation });
  let array: Awaited<ReturnType<typeof ask>> | undefined;
  /** By the id of a call: what the model wrote, and the router's own reply to a search or to a wrong call. */
  const written = new Map<string, ToolCall>();
  const replies = new Map<string, unknown>();

  async function resolved<T extends ToolCall>(part: T): Promise<T> {
    array ??= await ask("");
    const call = await router.resolve(array, part.toolName, part.input);
    written.set(part.toolCallId, part);
    if (call.id !== null) return { ...part, toolName: call.name, input: JSON.stringify(call.arguments) };
    replies.set(part.toolCallId, call.reply);
    return { ...part, toolName: "router_reply", input: "{}" };
  }

  /** The history must go back as the model wrote it, or it would name tools that the model does not have. */
  function asWritten<T extends object>(part: T): T {
    const call = "toolCallId" in part && written.get(String(part.toolCallId));
    if (!call) return part;
    return { ...part, toolName: call.toolName, ...("input" in part && { input: parsed(call.input) }) };
  }

  const middleware: LanguageModelMiddleware = {
    async transformParams({ params }) {
      array ??= await ask("");
      const tools = array.map(({ function: { parameters, ...fields } }) => ({
        type: "function" as const,
        inputSchema: parameters,
        ...fields,
      }));
      const prompt = params.prompt.map((message) => {
        if (message.role === "assistant") return { ...message, content: message.content.map(asWritten) };
        return message.role === "tool" ? { ...message, content: message.content.map(asWritten) } : message;
      });
      return { ...params, tools, prompt };
    },
    async wrapGenerate({ doGenerate }) {
      const result = await doGenerate();
      const content = result.content.map((part) => (part.type === "tool-call" ? resolved(part) : part));
      return { ...result, content: await Promise.all(content) };
    },
    async wrapStream({ doStream }) {
      const result = await doStream();
      const stream = result.stream.pipeThrough(
        new TransformStream({
          async transform(part, next) {
            // Until a call is whole, there is no telling which tool it means.
            if (!part.type.startsWith("tool-input-"))
              next.enqueue(part.type === "tool-call" ? await resolved(part) : part);
          },
        }),
      );
      return { ...result, stream };
    },
  };

  const reply = dynamicTool({
    inputSchema: jsonSchema({ type: "object" }),
    execute: (_, { toolCallId }) => replies.get(toolCallId),
  });

  async function hint(prompt: string): Promise<string> {
    array = await ask(prompt);
    return array.hint;
  }

  return { tools: { ...own, router_reply: reply }, middleware, hint };
}

/** A model's JSON may be broken. */
function parsed(input: string): unknown {
  try {
    return JSON.parse(input);
  } catch {
    return {};
  }
}
