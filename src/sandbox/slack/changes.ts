const DEFAULT_WAIT_MS = 30_000;

export interface WaitOptions {
  timeoutMs?: number;
}

export interface Changes {
  announce(): void;
  subscribe(listener: () => void): () => void;
  /** Resolves with the first value that the probe finds, asking again after every change. */
  until<T>(probe: () => T | undefined, explain: () => string, options?: WaitOptions): Promise<T>;
}

export function createChanges(): Changes {
  const listeners = new Set<() => void>();

  const subscribe: Changes["subscribe"] = (listener) => {
    listeners.add(listener);
    return () => void listeners.delete(listener);
  };

  return {
    subscribe,
    announce() {
      for (const listener of listeners) listener();
    },
    until(probe, explain, { timeoutMs = DEFAULT_WAIT_MS } = {}) {
      // Made here so that its stack points at the test that waited.
      const timeout = new Error();
      return new Promise((resolve, reject) => {
        const stop = (): void => {
          clearTimeout(timer);
          unsubscribe();
        };
        const look = (): void => {
          try {
            const found = probe();
            if (found === undefined) return;
            resolve(found);
          } catch (error) {
            reject(error);
          }
          stop();
        };
        const unsubscribe = subscribe(look);
        const timer = setTimeout(() => {
          stop();
          timeout.message = `After ${timeoutMs} ms, ${explain()}`;
          reject(timeout);
        }, timeoutMs);
        look();
      });
    },
  };
}

/** Epoch milliseconds with a fraction, fine enough for benchmarks. */
export function nowMs(): number {
  return performance.timeOrigin + performance.now();
}
