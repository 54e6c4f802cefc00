/** The MCP authorisation flow. The library is large, so this file is imported only when it is needed. */
import {
  type AuthorizationServerMetadata,
  checkResourceAllowed,
  discoverOAuthServerInfo,
  exchangeAuthorization,
  extractWWWAuthenticateParams,
  type FetchLike,
  OAuthError,
  type OAuthTokens,
  registerClient,
  selectClientAuthMethod,
  startAuthorization,
} from "@modelcontextprotocol/client";
import { z } from "zod";
import type { OAuthCredential } from "../../agents/vaults.js";
import type { Connection } from "../../config/connections.js";
import { SCOPES } from "../../support/addresses.js";
import type { PinnedHttp } from "../../support/pinned-http.js";
import { createGuard, type Guard, scopeOfServer } from "./mcp-addresses.js";

const AUTH_METHODS = ["none", "client_secret_basic", "client_secret_post"] as const;

/** What the callback needs to know of the sign-in that it ends. None of it is secret. */
const grantSchema = z.object({
  serverUrl: z.string(),
  /** As it was when the server answered. Its name may since have been pointed elsewhere. */
  serverScope: z.enum(SCOPES).default("public"),
  resource: z.string(),
  redirectUri: z.string(),
  clientId: z.string(),
  authMethod: z.enum(AUTH_METHODS),
  metadata: z.looseObject({
    issuer: z.string(),
    authorization_endpoint: z.string(),
    token_endpoint: z.string(),
    response_types_supported: z.array(z.string()),
  }),
});
type Grant = z.output<typeof grantSchema>;

export interface GrantSecrets {
  verifier: string;
  clientSecret?: string;
}

interface ServerRequest extends Pick<Connection, "issuer"> {
  serverUrl: string;
  /** Default: one is registered. */
  client?: { client_id: string; client_secret?: string };
}

interface SignInRequest extends ServerRequest, Pick<Connection, "scopes" | "authorization_params"> {
  redirectUri: string;
  state: string;
}

interface Discovery {
  metadata: AuthorizationServerMetadata;
  resource: string;
  scopes: string[];
}

/** Returns where to send the browser, and the grant as JSON. */
export async function beginGrant(
  http: PinnedHttp,
  request: SignInRequest,
): Promise<{ location: string; grant: string; secrets: GrantSecrets }> {
  const { serverUrl, redirectUri, state } = request;
  const serverScope = await scopeOfServer(http, serverUrl);
  const guard = createGuard(http, serverScope);
  const { metadata, resource, scopes } = await discover(guard, request);
  const scope = scopeFor(request.scopes ?? scopes, metadata);
  const client = request.client ?? (await register(guard.fetch, metadata, redirectUri, scope));
  const { authorizationUrl, codeVerifier } = await startAuthorization(metadata.issuer, {
    metadata,
    clientInformation: client,
    redirectUrl: redirectUri,
    scope,
    state,
    resource,
  });
  for (const [name, value] of Object.entries(request.authorization_params ?? {}))
    authorizationUrl.searchParams.set(name, value);
  const authMethod = selectClientAuthMethod(client, metadata.token_endpoint_auth_methods_supported ?? []);
  const clientId = client.client_id;
  const grant: Grant = { serverUrl, serverScope, resource, redirectUri, clientId, authMethod, metadata };
  return {
    location: authorizationUrl.href,
    grant: JSON.stringify(grant),
    secrets: { verifier: codeVerifier, clientSecret: request.client ? undefined : client.client_secret },
  };
}

/** Goes as far as a sign-in can without a person, and registers no client. Throws what a sign-in would. */
export async function tryDiscovery(
  http: PinnedHttp,
  request: ServerRequest,
): Promise<{ issuer: string; mayNeedSecret: boolean }> {
  const guard = createGuard(http, await scopeOfServer(http, request.serverUrl));
  const { metadata } = await discover(guard, request);
  const { issuer, token_endpoint_auth_methods_supported: methods } = metadata;
  const hasSecret = !request.client || !!request.client.client_secret;
  // A server that lists no method takes a secret, by RFC 8414.
  return { issuer, mayNeedSecret: !hasSecret && !methods?.includes("none") };
}

/** Trades the callback's code for tokens. What it throws quotes nothing that could hold one. */
export async function finishGrant(
  http: PinnedHttp,
  grantJson: string,
  secrets: GrantSecrets,
  { code, iss }: { code: string; iss?: string },
): Promise<OAuthCredential> {
  const grant = grantSchema.parse(JSON.parse(grantJson));
  const client = {
    client_id: grant.clientId,
    client_secret: secrets.clientSecret,
    token_endpoint_auth_method: grant.authMethod,
  };
  const tokens = await exchangeAuthorization(grant.metadata.issuer, {
    metadata: grant.metadata,
    clientInformation: client,
    authorizationCode: code,
    iss,
    codeVerifier: secrets.verifier,
    redirectUri: grant.redirectUri,
    resource: grant.resource,
    fetchFn: createGuard(http, grant.serverScope).fetch,
  }).catch((error: Error) => {
    const cause = error instanceof OAuthError ? error.code : error.name;
    throw new Error(`The authorisation server gave no token (${cause}).`);
  });
  return credentialOf(grant, secrets, tokens);
}

function credentialOf(
  grant: Grant,
  { clientSecret = "" }: GrantSecrets,
  tokens: OAuthTokens,
): OAuthCredential {
  const { access_token, refresh_token, expires_in: lifetimeSeconds } = tokens;
  const type = grant.authMethod;
  return {
    type: "mcp_oauth",
    mcp_server_url: grant.serverUrl,
    access_token,
    expires_at: lifetimeSeconds ? new Date(Date.now() + lifetimeSeconds * 1000).toISOString() : undefined,
    refresh: refresh_token
      ? {
          refresh_token,
          token_endpoint: grant.metadata.token_endpoint,
          client_id: grant.clientId,
          token_endpoint_auth: type === "none" ? { type } : { type, client_secret: clientSecret },
          resource: grant.resource,
        }
      : undefined,
  };
}

async function discover({ check, fetch: fetchFn }: Guard, request: ServerRequest): Promise<Discovery> {
  const { serverUrl, client } = request;
  // A server may name its metadata and its scopes only when it turns a request away.
  const challenge = await fetchFn(serverUrl);
  await challenge.body?.cancel();
  const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(challenge);
  // The library would swallow this refusal, and report that there is no metadata.
  if (resourceMetadataUrl) await check(resourceMetadataUrl);
  const found = await discoverOAuthServerInfo(serverUrl, {
    resourceMetadataUrl,
    fetchFn,
    skipIssuerMetadataValidation: true,
  });
  const { authorizationServerMetadata: metadata, resourceMetadata } = found;
  const resource = resourceMetadata?.resource ?? serverUrl;

  if (!metadata) throw new Error("The MCP server names no authorisation server that describes itself.");
  checkIssuer(metadata, found.authorizationServerUrl, request.issuer);
  if (!checkResourceAllowed({ requestedResource: serverUrl, configuredResource: resource }))
    throw new Error(`The MCP server asks for a token that is meant for ${resource}.`);
  // Entra ID and Cognito take S256 and do not say so. An operator who registered a client there has chosen the server.
  const methods = metadata.code_challenge_methods_supported ?? (client ? ["S256"] : undefined);
  if (!methods)
    throw new Error(
      "The authorisation server does not say that it takes PKCE, so the connection needs a client_id.",
    );
  if (!methods.includes("S256")) throw new Error("The authorisation server does not offer PKCE with S256.");
  for (const endpoint of [metadata.authorization_endpoint, metadata.token_endpoint]) await check(endpoint);
  if (!client && !metadata.registration_endpoint)
    throw new Error(
      "The authorisation server does not register clients, so the connection needs a client_id.",
    );
  return { metadata, resource, scopes: scope?.split(" ") ?? resourceMetadata?.scopes_supported ?? [] };
}

/** Metadata that claims another's name is how one server takes codes meant for another, so only the operator can accept it. */
function checkIssuer(
  { issuer }: AuthorizationServerMetadata,
  foundAt: string,
  pinned: string | undefined,
): void {
  const bare = (url: string): string => url.replace(/\/$/, "");
  if (bare(issuer) === bare(pinned ?? foundAt)) return;
  throw new Error(
    pinned
      ? `The authorisation server calls itself ${issuer}, and the connection's issuer is ${pinned}.`
      : `The authorisation server at ${foundAt} calls itself ${issuer}. If that is right, set it as the connection's issuer.`,
  );
}

/** Anthropic renews the token, and some servers give a refresh token only for `offline_access`. */
function scopeFor(
  scopes: string[],
  { scopes_supported: known = [] }: AuthorizationServerMetadata,
): string | undefined {
  if (scopes.length === 0) return undefined;
  return [...new Set([...scopes, ...known.filter((scope) => scope === "offline_access")])].join(" ");
}

function register(
  fetchFn: FetchLike,
  metadata: AuthorizationServerMetadata,
  redirectUri: string,
  scope: string | undefined,
): ReturnType<typeof registerClient> {
  const methods = metadata.token_endpoint_auth_methods_supported ?? [];
  const clientMetadata = {
    client_name: "Switchboard",
    redirect_uris: [redirectUri],
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
    token_endpoint_auth_method: AUTH_METHODS.find((method) => methods.includes(method)),
  };
  return registerClient(metadata.issuer, { metadata, clientMetadata, scope, fetchFn });
}
