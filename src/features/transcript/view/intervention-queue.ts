import type { Intervention } from "./interventions.js";

/** Hands them out in time order. Our clock is not the session's, so each is also kept between its call and result. */
export interface InterventionQueue {
  /** Those that belong before an event, which may be the result of the call `closing`. */
  before(atMs: number, isCallShown: (call: string) => boolean, closing?: string): Intervention[];
  rest(): Intervention[];
}

export function createInterventionQueue(inOrder: Intervention[]): InterventionQueue {
  const left = new Set(inOrder);
  const byCall = new Map<string, Intervention[]>();
  for (const each of inOrder) if (each.call) byCall.set(each.call, [...(byCall.get(each.call) ?? []), each]);
  return {
    before(atMs, isCallShown, closing) {
      const due: Intervention[] = [];
      for (const each of left) {
        if (each.atMs > atMs) break;
        if (!each.call || isCallShown(each.call)) due.push(each);
      }
      if (closing) due.push(...(byCall.get(closing) ?? []));
      return due.filter((each) => left.delete(each));
    },
    rest: () => [...left],
  };
}
