import { type Dispatcher, EnvHttpProxyAgent } from "undici";

export interface Http {
  fetch: typeof fetch;
  /** For Socket Mode's WebSocket, which takes no `fetch`. */
  dispatcher: Dispatcher;
  /** Ends every connection, open streams included. */
  close(): Promise<void>;
}

/** Without these, fetch keeps a copy of an upload in memory, in case of a redirect. */
const UNBUFFERED = { redirect: "error", window: null };

/** The one route for outbound HTTP. It has no cap on connections: every followed thread holds one open. */
export function createHttp(proxy: { httpsProxy?: string; noProxy?: string } = {}): Http {
  const dispatcher = new EnvHttpProxyAgent({
    httpsProxy: proxy.httpsProxy,
    noProxy: proxy.noProxy,
    allowH2: false,
  });
  return {
    // The global fetch, because undici's own does not recognise the FormData that both SDKs upload with.
    fetch: (input, init) => {
      const options = { ...init, ...(init?.body instanceof FormData && UNBUFFERED), dispatcher };
      return fetch(input, options as unknown as RequestInit);
    },
    dispatcher,
    close: () => dispatcher.destroy(),
  };
}
