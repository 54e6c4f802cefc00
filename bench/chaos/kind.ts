import type { Fleet, Member } from "./fleet.js";
import type { Random } from "./random.js";
import type { Stage } from "./stage.js";

export interface Scope {
  stage: Stage;
  fleet: Fleet;
  random: Random;
  /** Resolves when this fault is due. */
  due(): Promise<void>;
}

/** Resolves once the fault has really hit something, however many tries that takes. */
export type Strike = (scope: Scope) => Promise<unknown>;

export interface Kind {
  name: string;
  strike: Strike;
  /** Its weight among the faults that fill up the count. Without one it is made once. */
  share?: number;
  /** The roles that it holds up. Each suffers one such fault at a time. */
  halts?: Member["role"][];
  /** It takes long to get over, so it comes early. */
  slow?: boolean;
  /** It prepares a run of its own from the start, and then waits until it is `due`. */
  setAside?: boolean;
}
