import { z } from "zod";
import { parseOrRefuse } from "../content/validate.js";
import { refuse } from "../errors.js";
import type { Json } from "../wire.js";
import type { Workspace } from "../workspace.js";
import { APP, type Channel } from "../world.js";

export interface Context extends Workspace {
  /** Records that the call uses a scope, and refuses it if that scope was not granted. */
  need(scope: string): void;
}

export interface Method {
  perMinute: number;
  run(args: Json, context: Context): Json;
}

export function method<Shape extends z.ZodRawShape>(
  { perMinute, scope }: { perMinute: number; scope?: string },
  shape: Shape,
  run: (args: z.infer<z.ZodObject<Shape>>, context: Context) => Json,
): Method {
  const schema = z.object(shape);
  return {
    perMinute,
    run(args, context) {
      if (scope) context.need(scope);
      return run(parseOrRefuse(schema, args, "invalid_arguments"), context);
    },
  };
}

export const flag = z.union([z.boolean(), z.stringbool()]).optional();
export const optionalText = z.string().optional();
export const paging = { cursor: optionalText, limit: z.coerce.number().int().min(0).max(1000).optional() };

/** Pages by the key of the next item, so that items added meanwhile shift nothing. */
export function pageOf<T>(
  items: T[],
  keyOf: (item: T) => string,
  { cursor, limit }: { cursor?: string; limit?: number },
  { settings }: Context,
): { page: T[]; has_more: boolean; response_metadata: { next_cursor: string } } {
  const cursorOf = (item: T): string => Buffer.from(`next:${keyOf(item)}`).toString("base64");
  const start = cursor ? items.findIndex((item) => cursorOf(item) === cursor) : 0;
  if (start < 0) refuse("invalid_cursor");
  const end = start + Math.min(limit || 100, settings.pageSize);
  const next = items[end];
  return {
    page: items.slice(start, end),
    has_more: next !== undefined,
    response_metadata: { next_cursor: next === undefined ? "" : cursorOf(next) },
  };
}

/** To an app, a private conversation that it is not in does not exist. */
export function visibleChannel({ world }: Context, id: string): Channel {
  const channel = world.channels.get(id);
  const visible = channel && (channel.kind === "public" || channel.members.has(APP.userId));
  return visible ? channel : refuse("channel_not_found");
}

export function joinedChannel(context: Context, id: string): Channel {
  const channel = visibleChannel(context, id);
  return channel.members.has(APP.userId) ? channel : refuse("not_in_channel");
}

export function writableChannel(context: Context, id: string, archivedError = "is_archived"): Channel {
  const channel = joinedChannel(context, id);
  return channel.archived ? refuse(archivedError) : channel;
}
