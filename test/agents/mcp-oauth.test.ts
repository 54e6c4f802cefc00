import { expect, test } from "vitest";
import { beginGrant, finishGrant } from "../../src/agents/mcp-oauth.js";

const [MCP, ISSUER] = ["https://mcp.invalid/mcp", "https://auth.invalid"];
const request = { serverUrl: MCP, redirectUri: "https://sb.invalid/connect/callback", state: "s" };
const client = { client_id: "ours", client_secret: "hunter2" };

/** Answers from memory, and so reaches no network. */
function servers({ resource = {}, metadata = {}, token = () => Response.json({}) } = {}) {
  const asked: string[] = [];
  const documents: Record<string, object> = {
    "https://mcp.invalid/.well-known/oauth-protected-resource/mcp": {
      resource: MCP,
      authorization_servers: [ISSUER],
      ...resource,
    },
    [`${ISSUER}/.well-known/oauth-authorization-server`]: {
      issuer: ISSUER,
      authorization_endpoint: `${ISSUER}/auth`,
      token_endpoint: `${ISSUER}/token`,
      response_types_supported: ["code"],
      code_challenge_methods_supported: ["S256"],
      ...metadata,
    },
  };
  async function fetch(url: string | URL) {
    asked.push(new URL(url).origin);
    if (String(url) === `${ISSUER}/token`) return token();
    return Response.json(documents[String(url)] ?? {}, { status: documents[String(url)] ? 200 : 404 });
  }
  return { fetch, asked };
}

test.each([
  [{ resource: { authorization_servers: ["http://auth.invalid"] } }, "not an https address"],
  [{ resource: { authorization_servers: ["https://localhost"] } }, "own host"],
  [{ resource: { resource: "https://other.invalid" } }, "meant for https://other.invalid"],
  [{ metadata: { token_endpoint: "http://auth.invalid/token" } }, "not an https address"],
  [{ metadata: { code_challenge_methods_supported: ["plain"] } }, "PKCE"],
  [{}, "needs a client_id"],
])("a sign-in does not begin with %j", async (given, cause) => {
  const { fetch, asked } = servers(given);
  await expect(beginGrant(fetch, request)).rejects.toThrow(cause);
  expect(asked.filter((origin) => !["https://mcp.invalid", ISSUER].includes(origin))).toEqual([]);
});

test("a configured client's secret is given to the vault, and to neither Redis nor the browser", async () => {
  const token = () => Response.json({ access_token: "a", refresh_token: "r", token_type: "Bearer" });
  const { fetch } = servers({ token });
  const begun = await beginGrant(fetch, { ...request, client });
  expect(JSON.stringify(begun)).not.toContain("hunter2");
  const secrets = { ...begun.secrets, clientSecret: "hunter2" };
  expect((await finishGrant(fetch, begun.grant, secrets, { code: "c" })).refresh).toMatchObject({
    client_id: "ours",
    token_endpoint_auth: { type: "client_secret_basic", client_secret: "hunter2" },
  });
});

test.each([200, 400])(
  "a token in an answer of status %i that cannot be read is not quoted",
  async (status) => {
    const { fetch } = servers({ token: () => new Response("gho_token", { status }) });
    const { grant, secrets } = await beginGrant(fetch, { ...request, client });
    await expect(finishGrant(fetch, grant, secrets, { code: "c" })).rejects.toThrow(
      /^The authorisation server gave no token \(\w+\)\.$/,
    );
  },
);
