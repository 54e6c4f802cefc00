import { createContext, use, useEffect, useState } from "react";
import type { Action, Outcome } from "../server-actions.js";
import type { PageState } from "../server-state.js";
import type { Place } from "./place.js";
import { useStored } from "./stored.js";

interface Session extends PageState {
  place: Place;
  act(action: Action): Promise<Outcome>;
  complain(problem: string): void;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = use(SessionContext);
  if (!session) throw new Error("There is no session around this component");
  return session;
}

export function useLiveState(): { state?: PageState; connected: boolean; become(id: string): void } {
  const [userId, setUserId] = useStored("person", "");
  const [state, setState] = useState<PageState>();
  const [connected, setConnected] = useState(true);
  useEffect(() => {
    const events = new EventSource(userId ? `/events?as=${userId}` : "/events");
    events.onmessage = ({ data }) => setState(JSON.parse(data));
    events.onopen = () => setConnected(true);
    events.onerror = () => setConnected(false);
    return () => events.close();
  }, [userId]);
  return { state, connected, become: (id) => setUserId(() => id) };
}

export async function send(userId: string, action: Action): Promise<Outcome> {
  try {
    const response = await fetch(`/actions?as=${userId}`, { method: "POST", body: JSON.stringify(action) });
    return await response.json();
  } catch {
    return { error: "The demo is not running any more." };
  }
}

/** Where a link to a message of this workspace leads; nowhere for any other link. */
export function placeOf(href: string, { team, dm }: PageState): Place | undefined {
  if (!href.startsWith(team.url)) return undefined;
  const { pathname, searchParams } = new URL(href);
  const [, channel, seconds, micros] = /^\/archives\/(\w+)(?:\/p(\d+)(\d{6}))?/.exec(pathname) ?? [];
  if (!channel) return undefined;
  const focusTs = seconds && `${seconds}.${micros}`;
  return {
    room: channel === dm ? "dm" : channel,
    threadTs: searchParams.get("thread_ts") ?? focusTs,
    focusTs,
  };
}
