import type { Compared } from "../operations/recovery/compare.js";
import type { InForce, Services } from "../operations/services.js";
import type { Loop, Owner } from "./runtime/context.js";
import type { SessionReader } from "./session/reader.js";
import type { ToolHandlers } from "./tools.js";

/** Every worker runs it, at its start and then at this rate, so it must be safe for several to do at once. */
export interface PeriodicJob {
  /** For the log. */
  name: string;
  perMinute: number;
  run(services: Services, closing: AbortSignal): Promise<void>;
}

export interface Daemon {
  /** Called when the config has changed. */
  reconfigure?(): void;
  close(): Promise<void>;
}

/** What can be added to the workers. */
export interface WorkerParts {
  jobs?: PeriodicJob[];
  /** For work that keeps its own times, or holds a connection. Called once, when a worker starts. */
  daemon?(inForce: InForce): Promise<Daemon>;
  /** Sees each page of the sweep, which compares the API's sessions with the store. */
  sweep?(services: Services, sessions: Compared[], closing: AbortSignal): Promise<void>;
  /** By name: loops that each run's owner runs beside its own. */
  loops?: Record<string, (owner: Owner, reader: SessionReader) => Loop>;
  /** By name: what answers the tools of `config/builtin-tools.ts`. */
  tools?: ToolHandlers;
}
