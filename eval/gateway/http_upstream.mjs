// A streamable HTTP server made with the official TypeScript SDK, for `official_client.py`. It prints its loopback port.
// Usage: node http_upstream.mjs FOLDER_THAT_HAS_THE_SDK_INSTALLED
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";

const require = createRequire(join(process.argv[2], "index.js"));
const sdk = (path) => require(`@modelcontextprotocol/sdk/${path}.js`);
const { InMemoryEventStore } = sdk("examples/shared/inMemoryEventStore");
const text = (words) => ({ content: [{ type: "text", text: words }] });
const sessions = new Map();
let soundings = 0;

async function open() {
  const server = new (sdk("server/mcp").McpServer)({ name: "buoy", version: "1" });
  server.registerTool("sound", {}, () => text(`sounding ${++soundings}`));
  server.registerTool("cut", {}, () => text("wave 🌊".slice(0, -1)));
  server.registerTool("grow", {}, () => {
    server.registerTool("ring_bell", {}, () => text("rung"));
    return text("grown");
  });
  server.registerTool("dive", {}, async ({ closeSSEStream }) => {
    const pause = () => new Promise((resolve) => setTimeout(resolve, 50));
    await pause();
    closeSSEStream();
    await pause();
    return text("surfaced");
  });
  server.registerTool("end_session", {}, ({ sessionId }) => {
    sessions.get(sessionId).ended = true;
    return text("ending");
  });
  const transport = new (sdk("server/streamableHttp").StreamableHTTPServerTransport)({
    sessionIdGenerator: randomUUID,
    eventStore: new InMemoryEventStore(),
    retryInterval: 10,
    onsessioninitialized: (id) => sessions.set(id, { transport }),
  });
  await server.connect(transport);
  return transport;
}

const site = createServer(async (request, response) => {
  const session = sessions.get(request.headers["mcp-session-id"]);
  if (session?.ended) await session.transport.close();
  await (session?.transport ?? (await open())).handleRequest(request, response);
});
site.listen(0, "127.0.0.1", () => console.log(site.address().port));
