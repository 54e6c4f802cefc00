import { createHash } from "node:crypto";

export type Random = ReturnType<typeof createRandom>;

/** Each name has a sequence of its own, so that one fault's draws do not depend on when another is made. */
export function createRandom(name: string) {
  let draws = 0;
  const next = () => createHash("sha256").update(`${name} ${draws++}`).digest().readUInt32BE() / 2 ** 32;
  return {
    between: (least: number, most: number) => least + next() * (most - least),
    pick: <T>(items: readonly T[]) => items[Math.floor(next() * items.length)] as T,
  };
}
