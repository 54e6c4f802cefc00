import type { Json } from "../wire.js";

export type Fault =
  | "429"
  | "500"
  | "drop"
  | "store-then-drop"
  | "hang"
  | { retryAfterSeconds: number }
  /** `ok: false`; with `stored`, the call takes effect first, as it may with `internal_error`. */
  | { error: string; stored?: boolean };

export interface Call {
  /** A Web API method, or `response_url`, `upload` or `download`. */
  method: string;
  args: Json;
  atMs: number;
  /** `pending`, `ok`, Slack's error code (`ratelimited` for a real 429), or `faulted` if a fault stopped it. */
  outcome: string;
  /** Why the arguments were refused. */
  details: string[];
  scopes: string[];
  fault?: Fault;
}

interface Selection {
  when?: (args: Json) => boolean;
}

interface Hold {
  /** Resolves when a call is being held. */
  reached: Promise<Call>;
  release(): void;
}

type Stage = "before" | "after";

export interface Faults {
  /** Spoils the next calls of a method. Gives a function that withdraws what is left of the fault. */
  fail(method: string, fault: Fault, options?: Selection & { times?: number }): () => void;
  /** Holds the next call of a method, before or after it takes effect. */
  hold(method: string, stage: Stage, options?: Selection): Hold;
  /** Asks the hook about every call that no other fault claims. */
  chaos(hook: ((call: Call) => Fault | undefined) | undefined): void;
  faultFor(call: Call): Fault | undefined;
  pause(call: Call, stage: Stage): Promise<void>;
}

interface Rule extends Selection {
  method: string;
  remaining: number;
}

export function createFaults(): Faults {
  const failures: (Rule & { fault: Fault })[] = [];
  const holds: Record<Stage, (Rule & { wait(call: Call): Promise<void> })[]> = { before: [], after: [] };
  let chaosHook: Parameters<Faults["chaos"]>[0];

  return {
    fail(method, fault, { times = 1, when } = {}) {
      const rule = { method, fault, when, remaining: times };
      failures.push(rule);
      return () => {
        rule.remaining = 0;
      };
    },
    hold(method, stage, { when } = {}) {
      const reached = deferred<Call>();
      const released = deferred<void>();
      const wait = (call: Call): Promise<void> => {
        reached.resolve(call);
        return released.promise;
      };
      holds[stage].push({ method, when, remaining: 1, wait });
      return { reached: reached.promise, release: released.resolve };
    },
    chaos(hook) {
      chaosHook = hook;
    },
    faultFor: (call) => claim(failures, call)?.fault ?? chaosHook?.(call),
    pause: async (call, stage) => claim(holds[stage], call)?.wait(call),
  };
}

function claim<T extends Rule>(rules: T[], call: Call): T | undefined {
  const rule = rules.find(
    ({ method, remaining, when }) => remaining > 0 && method === call.method && (when?.(call.args) ?? true),
  );
  if (rule) rule.remaining--;
  return rule;
}

function deferred<T>(): { promise: Promise<T>; resolve(value: T): void } {
  let resolve: (value: T) => void = () => {};
  const promise = new Promise<T>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}
