import type { z } from "zod";
import type { Feed } from "../model/feed.js";
import type { Service } from "../model/service.js";
import type { Page, rangeQuery } from "./paging.js";

export const AGENTS_BETA = "managed-agents-2026-04-01";
export const MEMORY_BETA = "agent-memory-2026-07-22";

export interface Request {
  service: Service;
  /** The path's first and second ids. */
  id: string;
  childId: string;
  query: Record<string, unknown>;
  body: unknown;
  betas: string[];
  /** Whether another send to the same session was in flight when this one arrived. */
  raced: boolean;
  list<T>(items: readonly T[], query: z.output<typeof rangeQuery>, keep?: (item: T) => boolean): Page<T>;
}

/** A handler's reply when it is a stream, rather than JSON or bytes. */
export class Tail {
  constructor(
    readonly feed: Feed,
    readonly previews: string[],
  ) {}
}

export interface Route {
  method: "GET" | "POST" | "DELETE";
  /** A `*` stands for an id. */
  path: string;
  /** The beta header it needs: that of Managed Agents unless given. */
  beta?: string | null;
  handle(request: Request): unknown;
}

export function route(
  method: Route["method"],
  path: string,
  handle: Route["handle"],
  beta?: Route["beta"],
): Route {
  return { method, path, handle, beta };
}
