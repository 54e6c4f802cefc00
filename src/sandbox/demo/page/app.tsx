import { type ReactNode, useState } from "react";
import type { Action, Outcome } from "../server-actions.js";
import { Room, Thread } from "./conversation.js";
import { Form, Notice } from "./dialogs.js";
import { Sidebar, TopBar } from "./navigation.js";
import { type Place, SessionContext, send, useLiveState } from "./session.js";

export function App(): ReactNode {
  const [userId, setUserId] = useState<string>();
  const [chosenPlace, setPlace] = useState<Place>();
  const [problem, setProblem] = useState<string>();
  const { state, connected } = useLiveState(userId);
  if (!state) return null;

  const place = chosenPlace ?? { room: state.channels[0]?.id ?? "dm" };
  const act = async (action: Action): Promise<Outcome> => {
    const outcome = await send(userId ?? state.me.id, action);
    if (outcome.error) setProblem(outcome.error);
    return outcome;
  };
  const go = (next: Place): void => {
    setPlace(next);
    if (next.room === "home") void act({ type: "open-home" });
  };
  const become = (id: string): void => {
    setUserId(id);
    if (place.room === "home") void send(id, { type: "open-home" });
    if (place.room === "dm") setPlace({ room: "dm" });
  };

  return (
    <SessionContext value={{ ...state, place, go, act }}>
      <TopBar connected={connected} onBecome={become} />
      <div className="panes">
        <Sidebar />
        <Room key={place.room} />
        {place.threadTs && <Thread key={place.threadTs} ts={place.threadTs} />}
      </div>
      {state.form && <Form key={state.form.id} view={state.form} />}
      {problem && <Notice text={problem} onClose={() => setProblem(undefined)} />}
    </SessionContext>
  );
}
