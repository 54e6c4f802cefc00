import { type Posted, postedSchema } from "../../src/run/delivery.js";
import type { Ledger } from "../../src/store/ledger.js";

/** A ledger that keeps its messages in this map. Each write goes through `act`, which can fail it. */
export function memoryLedger(messages = new Map<string, Posted>(), act = (effect) => effect): Ledger {
  const all = () => [...messages.values()].map((posted) => postedSchema.parse(posted));
  return {
    load: async () => all().filter(({ sealed }) => !sealed),
    hasSealed: async () => all().some(({ sealed }) => sealed),
    findSealed: async (wanted) =>
      all().filter(({ sealed, keys }) => sealed && keys.some((key) => wanted.includes(key))),
    save: act((saved) => saved.map((posted) => messages.set(posted.id, posted))),
    remove: act((id) => messages.delete(id)),
  };
}
