import type { Fleet } from "./fleet.js";
import type { Kind } from "./kind.js";
import { createRandom } from "./random.js";
import type { Stage } from "./stage.js";

/** A slow fault falls in this first part of the storm. */
const EARLY = 0.4;

export interface StormPlan {
  seed: number;
  faults: number;
  /** The time over which the faults are spread, not counting the time that Redis is away. */
  stormMs: number;
  /** Between two faults that halt the same role. */
  respiteMs: number;
}

/** Every kind once, and the rest of the count by shares; each with its draws and its moment, from 0 to 1. */
function deal(kinds: Kind[], { seed, faults }: StormPlan) {
  const dealer = createRandom(`${seed}`);
  const pool = kinds.flatMap((kind) => Array<Kind>(kind.share ?? 0).fill(kind));
  const rest = Array.from({ length: Math.max(0, faults - kinds.length) }, () => dealer.pick(pool));
  return [...kinds, ...rest].map((kind, index) => ({
    kind,
    moment: dealer.between(0, kind.slow ? EARLY : 1),
    random: createRandom(`${seed} ${index}`),
  }));
}

/** Makes the faults, and counts each in `hits` once it has hit. */
export async function storm(
  stage: Stage,
  fleet: Fleet,
  kinds: Kind[],
  plan: StormPlan,
  hits: Map<string, number>,
) {
  let elapsedMs = 0;
  const clock = setInterval(() => {
    if (stage.world.redis.status === "ready") elapsedMs += 100;
  }, 100);
  const recovered = new Map<string, Promise<void>>();

  async function make({ kind, moment, random }: ReturnType<typeof deal>[number]): Promise<void> {
    const upset = { fromMs: Infinity, toMs: Infinity };
    let release = () => {};
    async function due(): Promise<void> {
      await stage.until(() => elapsedMs >= moment * plan.stormMs);
      const { halts = [] } = kind;
      const previous = halts.map((role) => recovered.get(role));
      const over = new Promise<void>((resolve) => {
        release = resolve;
      });
      for (const role of halts) recovered.set(role, over);
      await Promise.all(previous);
      upset.fromMs = Date.now();
      if (halts.includes("worker")) stage.upsets.push(upset);
      if (!kind.share) stage.note(`DUE ${kind.name}`);
    }

    try {
      if (!kind.setAside) await due();
      const target = await kind.strike({ stage, fleet, random, due });
      stage.note(`HIT ${kind.name}${typeof target === "string" ? `: ${target}` : ""}`);
      hits.set(kind.name, (hits.get(kind.name) ?? 0) + 1);
    } catch (error) {
      stage.broke(kind.name, error);
    }
    upset.toMs = Date.now();
    setTimeout(release, stage.signal.aborted ? 0 : plan.respiteMs);
  }

  await Promise.all(deal(kinds, plan).map(make)).finally(() => clearInterval(clock));
}
