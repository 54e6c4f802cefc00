import { z } from "zod";
import { invalid } from "../errors.js";

const timestamp = z.iso.datetime({ offset: true }).optional();

export const pageQuery = z.strictObject({
  limit: z.coerce.number().int().min(1).max(1000).optional(),
  page: z.string().optional(),
});

export const rangeQuery = pageQuery.extend({
  order: z.enum(["asc", "desc"]).optional(),
  "created_at[gt]": timestamp,
  "created_at[gte]": timestamp,
  "created_at[lt]": timestamp,
  "created_at[lte]": timestamp,
});

type RangeQuery = z.output<typeof rangeQuery>;

export interface Page<T> {
  data: T[];
  next_page: string | null;
}

function micros(time: string): number {
  return Date.parse(time) * 1000 + Number((/\.\d{3}(\d{1,3})/.exec(time)?.[1] ?? "").padEnd(3, "0"));
}

/** An event that is still queued has no time, so any bound leaves it out. */
export function inRange(query: RangeQuery, time: string | null | undefined): boolean {
  const holds = (bound: string | undefined, test: (difference: number) => boolean): boolean =>
    !bound || (!!time && test(micros(time) - micros(bound)));
  return (
    holds(query["created_at[gt]"], (difference) => difference > 0) &&
    holds(query["created_at[gte]"], (difference) => difference >= 0) &&
    holds(query["created_at[lt]"], (difference) => difference < 0) &&
    holds(query["created_at[lte]"], (difference) => difference <= 0)
  );
}

/** A cursor is a position in `items`, oldest first, so a page costs no more on a long list. */
export function paginate<T>(
  items: readonly T[],
  query: RangeQuery,
  { pageSize, empty }: { pageSize: number; empty: boolean },
  keep: (item: T) => boolean = () => true,
): Page<T> {
  const prefix = `page_${query.order ?? "asc"}_`;
  if (query.page !== undefined && !new RegExp(`^${prefix}-?\\d+$`).test(query.page))
    throw invalid("page: not a valid cursor for this order");
  const step = query.order === "desc" ? -1 : 1;
  const limit = empty ? 0 : (query.limit ?? pageSize);
  const data: T[] = [];
  let index = step < 0 ? items.length - 1 : 0;
  if (query.page) index = Number(query.page.slice(prefix.length));
  for (; index in items && data.length < limit; index += step) {
    const item = items[index] as T;
    if (keep(item)) data.push(item);
  }
  return { data, next_page: empty || index in items ? prefix + index : null };
}
