import { lookup as systemLookup } from "node:dns/promises";
import { isIP, type LookupFunction } from "node:net";
import { type Proxies, withHttp } from "./http.js";

/** For addresses that someone else chose. A name is resolved once, so what was checked is what is connected to. */
export interface PinnedHttp {
  fetch(url: string | URL, init?: RequestInit): Promise<Response>;
  /** The IP addresses of a URL's host. None if it does not resolve, in which case only a proxy can reach it. */
  addressesOf(url: URL): Promise<string[]>;
}

type Resolve = (name: string) => Promise<string[]>;

async function systemResolve(name: string): Promise<string[]> {
  return (await systemLookup(name, { all: true })).map(({ address }) => address);
}

export async function withPinnedHttp<T>(
  proxies: Proxies,
  use: (http: PinnedHttp) => Promise<T>,
  resolve: Resolve = systemResolve,
): Promise<T> {
  const pinned = new Map<string, Promise<string[]>>();

  function addressesOf(host: string): Promise<string[]> {
    const addresses =
      pinned.get(host) ?? (isIP(host) ? Promise.resolve([host]) : resolve(host).catch(() => []));
    pinned.set(host, addresses);
    return addresses;
  }

  const lookup: LookupFunction = (host, { all }, callback) =>
    void addressesOf(host).then((addresses) => {
      const [first] = addresses;
      if (!first)
        return callback(Object.assign(new Error(`${host} does not resolve`), { code: "ENOTFOUND" }), []);
      const found = addresses.map((address) => ({ address, family: isIP(address) }));
      callback(null, all ? found : first, isIP(first));
    });

  return withHttp({ ...proxies, lookup }, (fetch) =>
    use({ fetch, addressesOf: ({ hostname }) => addressesOf(hostname.replace(/^\[|\]$/g, "")) }),
  );
}
