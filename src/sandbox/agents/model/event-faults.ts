export type StreamFault = "end" | "cut" | "silence" | "error" | "bad-json";

export interface EventFault {
  /** Streams the event twice. */
  repeat?: boolean;
  /** Streams it this much later, so that others overtake it. */
  delayMs?: number;
  /** Keeps it out of history for this long. */
  listLateMs?: number;
  /** Never streams it: only history has it. */
  unstreamed?: boolean;
}

export interface FaultedEvent {
  id: string;
  type: string;
}

/** Says what goes wrong with each event that is stored. */
export interface EventFaults {
  forEvent(event: FaultedEvent): EventFault | undefined;
}
