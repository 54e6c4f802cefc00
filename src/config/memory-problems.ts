import { MAX_MEMORY_STORES, type MemoryStore } from "./memory-stores.js";
import type { Problem } from "./problems.js";
import type { Config } from "./schema.js";

/** A session gets its channel's stores beside its agent's, so they must fit with those of each agent that may run there. */
export function memoryProblems({ agents, channels, defaults }: Config): Problem[] {
  return Object.entries(channels).flatMap(([channel, own]) => {
    const stores = own.memory_stores;
    const twice = stores.find(({ id }, index) => stores.findIndex((each) => each.id === id) < index);
    const messages = twice
      ? [`lists ${twice.id} twice`]
      : (own.agents ?? defaults.agents ?? Object.keys(agents)).flatMap(
          (name) => clash(stores, name, agents[name]?.memory_stores ?? []) ?? [],
        );
    return messages.map((message) => ({ path: ["channels", channel, "memory_stores"], message }));
  });
}

function clash(stores: MemoryStore[], agent: string, held: MemoryStore[]): string | undefined {
  const shared = stores.find(({ id }) => held.some((each) => each.id === id));
  if (shared) return `lists ${shared.id}, which agents.${agent} has wherever it runs. Keep it in one list.`;
  const count = stores.length + held.length;
  return count > MAX_MEMORY_STORES
    ? `makes ${count} stores with those of agents.${agent}, and a session takes at most ${MAX_MEMORY_STORES}`
    : undefined;
}
