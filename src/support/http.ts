import type { LookupFunction } from "node:net";
import { type Dispatcher, EnvHttpProxyAgent } from "undici";

export interface Http {
  fetch: typeof fetch;
  /** Waits through any silence, so the caller must give it a deadline. */
  patientFetch: typeof fetch;
  /** For Socket Mode's WebSocket, which takes no `fetch`. */
  dispatcher: Dispatcher;
  /** Ends every connection, open streams included. */
  close(): Promise<void>;
}

export interface Proxies {
  httpsProxy?: string;
  httpProxy?: string;
  noProxy?: string;
}

type Route = Proxies & { lookup?: LookupFunction };

/** How long a server may send nothing before its request is given up. */
const SILENCE_MS = 300_000;
/** Without these, fetch keeps a copy of an upload in memory, in case of a redirect. */
const UNBUFFERED = { redirect: "error", window: null };

/** The one route for outbound HTTP. It has no cap on connections: every streamed thread holds one open. */
export function createHttp(
  { httpsProxy, httpProxy, noProxy, lookup }: Route = {},
  silenceMs = SILENCE_MS,
): Http {
  const dispatcher = new EnvHttpProxyAgent({
    httpsProxy,
    httpProxy,
    noProxy,
    ...(lookup && { connect: { lookup } }),
    allowH2: false,
    headersTimeout: silenceMs,
    bodyTimeout: silenceMs,
  });
  const patient = dispatcher.compose(
    (dispatch) => (options, handler) => dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler),
  );
  return {
    fetch: fetchThrough(dispatcher),
    patientFetch: fetchThrough(patient),
    dispatcher,
    close: () => dispatcher.destroy(),
  };
}

/** For work that ends, and takes its connections with it. */
export async function withHttp<T>(route: Route, use: (fetch: Http["fetch"]) => Promise<T>): Promise<T> {
  const { fetch, close } = createHttp(route);
  return use(fetch).finally(close);
}

/** The global fetch, because undici's own does not recognise the FormData that both SDKs upload with. */
function fetchThrough(dispatcher: Dispatcher): typeof fetch {
  return (input, init) => {
    const options = { ...init, ...(init?.body instanceof FormData && UNBUFFERED), dispatcher };
    return fetch(input, options as unknown as RequestInit);
  };
}
