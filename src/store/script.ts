import type { Redis } from "ioredis";

export type Argument = string | number;
export type Script<T> = (keys: string[], args: Argument[]) => Promise<T>;

/** ioredis sends the script once and its hash afterwards, but gives the new command no type. */
export function defineScript<T>(redis: Redis, name: string, lua: string): Script<T> {
  redis.defineCommand(name, { lua });
  const commands = redis as unknown as Record<string, (args: Argument[]) => Promise<T>>;
  const run = (commands[name] as (args: Argument[]) => Promise<T>).bind(redis);
  return (keys, args) => run([keys.length, ...keys, ...args]);
}
