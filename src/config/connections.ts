import { z } from "zod";
import type { Problem } from "./problems.js";
import { httpUrl, orEmpty, section, text } from "./values.js";

/** An MCP server that a requester uses as themselves. */
export interface Connection {
  server: string;
  client_id?: string;
  client_secret_env?: string;
  scopes?: string[];
  issuer?: string;
  authorization_params?: Record<string, string>;
}

/** These tie a sign-in to its browser, its client and its server. */
const OWN_PARAMS = /^(response_type|client_id|redirect_uri|state|scope|resource|code_challenge(_method)?)$/;

export function connectionsSchema(variable: z.ZodType<string>): z.ZodType<Connection[]> {
  const connection = section({
    server: text.describe("The MCP server's name in the agent's `mcp_servers`."),
    client_id: text
      .optional()
      .describe("An OAuth client that you registered. Default: dynamic registration."),
    client_secret_env: variable.optional().describe("The environment variable that holds its secret."),
    scopes: z.array(text).optional().describe("The scopes to ask for. Default: those that the server names."),
    issuer: httpUrl
      .optional()
      .describe(
        "The `issuer` that the authorisation server's metadata must give. Default: the address at which it is found.",
      ),
    authorization_params: z
      .record(
        text.refine((name) => !OWN_PARAMS.test(name), "is a parameter that Switchboard sets itself"),
        z.union([z.string(), z.number(), z.boolean()], "must be text").transform(String),
      )
      .optional()
      .describe("More parameters for the sign-in page, such as `{ access_type: offline }`."),
  })
    .refine(({ client_id, client_secret_env }) => client_id || !client_secret_env, {
      path: ["client_secret_env"],
      error: "needs a client_id",
    })
    .meta({ type: ["string", "object"] });
  const entry = z.preprocess((each) => (typeof each === "string" ? { server: each } : each), connection);
  return orEmpty(z.array(entry), []);
}

export function personalVaultsSchema(vault: z.ZodType<string>): z.ZodType<Record<string, string>> {
  const userId = text.regex(/^[UW][A-Z0-9]+$/, "must be a user id (U…), not a name or a group");
  return orEmpty(z.record(userId, vault), {});
}

interface Vaults {
  agents: Record<string, { vaults: string[] }>;
  personal_vaults: Record<string, string>;
}

/** A person's vault that is anyone else's too would act as them without their consent. */
export function sharedPersonalVaults({ agents, personal_vaults: personal }: Vaults): Problem[] {
  return Object.entries(personal).flatMap(([user, vault]) => {
    const agent = Object.keys(agents).find((name) => agents[name]?.vaults.includes(vault));
    const first = Object.keys(personal).find((other) => personal[other] === vault);
    const holder = agent ? `agents.${agent}.vaults` : first !== user && `personal_vaults.${first}`;
    const message = `is also in ${holder}. A person's vault must be theirs alone.`;
    return holder ? [{ path: ["personal_vaults", user], message }] : [];
  });
}

/** Whether a secret can be sent there without crossing a network in the clear. */
export function isConfidential({ protocol, hostname }: URL): boolean {
  const isLoopback = ["localhost", "127.0.0.1", "[::1]"].includes(hostname);
  return protocol === "https:" || (protocol === "http:" && isLoopback);
}
