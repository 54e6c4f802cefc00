export interface Room {
  messages: number;
  chars: number;
}

/** Those that are pinned, and then the newest for as long as there is room. */
export function choose<T>(
  messages: T[],
  pinned: (message: T) => boolean,
  charsOf: (message: T) => number,
  room: Room,
): Set<T> {
  const kept = new Set(messages.filter(pinned));
  let chars = [...kept].reduce((sum, message) => sum + charsOf(message), 0);
  for (const message of messages.toReversed()) {
    if (kept.has(message)) continue;
    chars += charsOf(message);
    if (kept.size >= room.messages || chars > room.chars) break;
    kept.add(message);
  }
  return kept;
}
