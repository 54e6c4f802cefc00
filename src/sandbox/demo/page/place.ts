import { useSyncExternalStore } from "react";

/** What the visitor is looking at. `room` is a channel's id, or `home` or `dm` for the app's two tabs. */
export interface Place {
  room: string;
  threadTs?: string;
  /** The message that a link led to. */
  focusTs?: string;
}

function onMove(listener: () => void): () => void {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

/** The place is kept in the address, so that a reload, Back and Forward need no code. */
export function usePlace(): Partial<Place> {
  const hash = useSyncExternalStore(onMove, () => location.hash);
  const [room, threadTs, focusTs] = hash.slice(1).split("/");
  return { room, threadTs, focusTs };
}

export function go({ room, threadTs, focusTs }: Place): void {
  location.hash = [room, threadTs, focusTs].filter(Boolean).join("/");
}
