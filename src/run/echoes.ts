/** A run's marks say whose each event in the session's history is, so that no two sends claim one echo. */
export function echoMark(eventId: string): string {
  return `echo:${eventId}`;
}

export const CLAIMED = "claimed";
/** Ours, but no part of what a person asked for: an automatic message, or a Stop of nothing. */
export const ASIDE = "aside";
/** Not ours, and the thread has been told. */
export const FOREIGN = "foreign";
