import { type Dispatcher, EnvHttpProxyAgent } from "undici";

export interface Http {
  fetch: typeof fetch;
  /** For Socket Mode's WebSocket, which takes no `fetch`. */
  dispatcher: Dispatcher;
  /** Ends every connection, open streams included. */
  close(): Promise<void>;
}

/** The one route for outbound HTTP. It has no cap on connections: every followed thread holds one open. */
export function createHttp(proxy: { httpsProxy?: string; noProxy?: string } = {}): Http {
  const dispatcher = new EnvHttpProxyAgent({
    httpsProxy: proxy.httpsProxy,
    noProxy: proxy.noProxy,
    allowH2: false,
  });
  return {
    // The global fetch, because undici's own does not recognise the FormData that both SDKs upload with.
    fetch: (input, init) => fetch(input, { ...init, dispatcher } as unknown as RequestInit),
    dispatcher,
    close: () => dispatcher.destroy(),
  };
}
