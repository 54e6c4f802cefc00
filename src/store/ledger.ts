/**
 * A run's ledger is in two parts. An owner loads the messages that can still change. The sealed ones grow with the
 * run, and so are found by the keys of their items.
 */
import type { Redis } from "ioredis";
import { type Posted, postedSchema } from "../run/delivery.js";
import { key } from "./keys.js";
import { parseFields, parseRecord } from "./parse.js";
import type { Write } from "./script.js";
import { cardWrites, hset } from "./writes.js";

export interface Ledger {
  /** At least the messages that are not sealed. */
  load(): Promise<Posted[]>;
  hasSealed(): Promise<boolean>;
  /** The sealed messages that carry any of these items. */
  findSealed(keys: string[]): Promise<Posted[]>;
  save(messages: Posted[]): Promise<void>;
  remove(id: string): Promise<void>;
}

async function readPart(redis: Redis, runId: string, part: "ledger" | "sealed"): Promise<Posted[]> {
  return [...parseFields(postedSchema, await redis.hgetall(key.run(runId, part)), runId, part).values()];
}

/** Read in the order in which a message moves, so that none is missed. */
export async function readWholeLedger(redis: Redis, runId: string): Promise<Posted[]> {
  return (await Promise.all([readPart(redis, runId, "ledger"), readPart(redis, runId, "sealed")])).flat();
}

export function createLedger(
  redis: Redis,
  runId: string,
  commit: (writes: Write[]) => Promise<unknown>,
): Ledger {
  const unsealed = key.run(runId, "ledger");
  const sealed = key.run(runId, "sealed");
  const sealedItems = key.run(runId, "sealed-items");

  function writesOf(message: Posted): Write[] {
    const { id, keys } = message;
    if (!message.sealed) return [hset(unsealed, id, message), ...cardWrites(runId, message)];
    return [
      ["HDEL", unsealed, id],
      hset(sealed, id, message),
      ...keys.map((item): Write => ["HSET", sealedItems, item, id]),
    ];
  }

  async function save(messages: Posted[]): Promise<void> {
    if (messages.length > 0) await commit(messages.flatMap(writesOf));
  }

  return {
    save,
    async load() {
      const messages = await readPart(redis, runId, "ledger");
      // A migrated run has its sealed messages here too, until its first owner moves them.
      await save(messages.filter((message) => message.sealed));
      return messages;
    },
    hasSealed: async () => (await redis.exists(sealed)) > 0,
    async findSealed(keys) {
      const ids = new Set(await presentFields(redis, sealedItems, keys));
      const found = await presentFields(redis, sealed, [...ids]);
      return found.map((json) => parseRecord(postedSchema, json, runId, "sealed"));
    },
    async remove(id) {
      await commit([["HDEL", unsealed, id]]);
    },
  };
}

/** The values of those of these fields that the hash has. */
export async function presentFields(redis: Redis, hash: string, fields: string[]): Promise<string[]> {
  if (fields.length === 0) return [];
  // As one array, since a long list cannot be spread into arguments.
  const values = (await redis.call("HMGET", [hash, ...fields])) as (string | null)[];
  return values.filter((value) => value !== null);
}
