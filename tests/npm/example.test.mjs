// The example, with the real AI SDK and mock models.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { isStepCount, simulateReadableStream, streamText, tool, wrapLanguageModel } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { z } from "zod";
import { toolRouting } from "./example/tool-routing.mjs";
import { FIXTURES, open, startNode } from "./support.mjs";

const through = (name, input) => ["call_tool", { name, arguments: JSON.stringify(input) }];

test("the agent uses a hint, searches, recovers and loads a skill, and no request changes what came before", async (t) => {
  const script = [
    through("get_weather", { city: "Osaka" }),
    null,
    // No word of the second prompt leads to the tool that it needs.
    ["search_tools", { query: "email" }],
    through("send_mail", {}),
    through("send_mail", { to: "jun", body: "Bring a coat" }),
    through("send_mail", { to: "jun@example.com", body: "Bring a coat" }),
    null,
    ["load_skill", { id: "release-note" }],
    ["load_skill", { id: "release-notes" }],
    null,
  ];
  const requests = [];
  const server = createServer(async (request, response) => {
    const id = `call-${requests.push(await json(request))}`;
    const call = script[requests.length - 1];
    const tool_calls = call && [
      { id, type: "function", function: { name: call[0], arguments: JSON.stringify(call[1]) } },
    ];
    const message = { role: "assistant", content: call ? null : "Done.", tool_calls };
    response.end(JSON.stringify({ choices: [{ index: 0, message, finish_reason: call ? "tool_calls" : "stop" }] }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const env = { OPENAI_API_KEY: "none", OPENAI_BASE_URL: `http://127.0.0.1:${server.address().port}` };
  const prompts = ["weather forecast for Osaka", "let Jun know", "write the release notes for 2.4"];
  const done = await startNode(["example/agent.mjs", "mock", join(FIXTURES, "skills"), ...prompts], { env }).ended;
  t.diagnostic(done.stdout);
  assert.deepEqual([done.code, done.stderr, requests.length], [0, "", script.length]);
  assert.deepEqual(done.stdout.match(/(?<=^ {2})\w+/gm), ["get_weather", "send_mail", "load_skill"]);

  const names = requests[0].tools.map((it) => it.function.name);
  assert.deepEqual(names, ["search_tools", "call_tool", "load_skill", "search_skills", "list_skills"]);
  for (const [at, { tools, messages }] of requests.slice(1).entries()) {
    const before = requests[at];
    assert.equal(JSON.stringify(tools), JSON.stringify(before.tools));
    assert.equal(JSON.stringify(messages.slice(0, before.messages.length)), JSON.stringify(before.messages));
  }
  const calls = requests.at(-1).messages.flatMap((message) => message.tool_calls ?? []);
  const written = calls.map((call) => [call.function.name, JSON.parse(call.function.arguments)]);
  assert.deepEqual(written, script.filter(Boolean));

  assert.match(requests[0].messages[0].content, /- release-notes: /);
  const latest = requests.map((request) => request.messages.at(-1).content);
  const expected = [/get_weather[\s\S]*"city"/, /Yours would run/, /^let Jun know$/, /send_mail[\s\S]*"body"/];
  expected.push(/`to` is required/, /Invalid email/, /Yours would run/, /- release-notes: /);
  expected.push(/did you mean release-notes/, /^---\nname: release-notes/);
  for (const [at, pattern] of expected.entries()) assert.match(latest[at], pattern);
});

test("in a stream too, the SDK sees the real tool, and asks for its approval", async (t) => {
  const ran = [];
  const own = (description) => tool({ description, inputSchema: z.object({}), execute: () => ran.push(description) });
  const routing = await toolRouting(open(t, { kind: "tool" }), { tide: own("Tide tables"), pay: own("Pay a bill") });
  const usage = { inputTokens: {}, outputTokens: {} };
  const chunks = ["tide", "pay"].flatMap((id) => [
    { type: "tool-input-start", id, toolName: "call_tool" },
    { type: "tool-input-end", id },
    { type: "tool-call", toolCallId: id, toolName: "call_tool", input: JSON.stringify(through(id, {})[1]) },
  ]);
  chunks.push({ type: "finish", finishReason: { unified: "tool-calls" }, usage });
  const mock = new MockLanguageModelV4({ doStream: async () => ({ stream: simulateReadableStream({ chunks }) }) });
  const model = wrapLanguageModel({ model: mock, middleware: routing.middleware });
  const options = { tools: routing.tools, toolApproval: { pay: "user-approval" }, stopWhen: isStepCount(1) };
  const content = await streamText({ model, prompt: "Hello", ...options }).content;
  const waiting = content.filter((part) => part.type === "tool-approval-request");
  assert.deepEqual([ran, waiting.map((part) => part.toolCall.toolName)], [["Tide tables"], ["pay"]]);
  assert.deepEqual(
    mock.doStreamCalls[0].tools.map((it) => it.name),
    ["search_tools", "call_tool"],
  );
});
