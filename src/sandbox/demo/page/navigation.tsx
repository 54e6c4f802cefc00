import type { ReactNode } from "react";
import { Avatar, Icon } from "./icons.js";
import { go } from "./place.js";
import { useSession } from "./session.js";

export function TopBar({
  connected,
  onBecome,
}: {
  connected: boolean;
  onBecome(id: string): void;
}): ReactNode {
  const { scripted, cast, me } = useSession();
  const [badge, explanation] = !connected
    ? ["Stopped", "The demo is not running any more."]
    : scripted
      ? [
          "Scripted",
          "The agents are scripted: no model is called. The app is real, and Slack is a local stand-in.",
        ]
      : ["Live", "The agents are live, and cost money. Slack is a local stand-in."];
  return (
    <header className="top-bar">
      <p className="disclosure" role="status">
        <strong className={badge.toLowerCase()}>{badge}</strong> {explanation}
      </p>
      <fieldset className="cast" aria-label="Act as">
        <span>You are</span>
        {cast.map((person) => (
          <button
            key={person.id}
            type="button"
            aria-pressed={person.id === me.id}
            onClick={() => onBecome(person.id)}
          >
            <Avatar person={person} />
            {person.realName}
          </button>
        ))}
      </fieldset>
    </header>
  );
}

export function Sidebar(): ReactNode {
  const { team, channels, bot, dm, messages, place } = useSession();
  const received = messages.filter(({ channel }) => channel === dm);
  const unanswered = received.length - 1 - received.findLastIndex(({ user }) => user !== bot.id);
  const entry = (room: string, icon: ReactNode, label: string, count = 0): ReactNode => (
    <button key={room} type="button" aria-current={place.room === room} onClick={() => go({ room })}>
      {icon}
      {label}
      {count > 0 && place.room !== room && <span className="count">{count}</span>}
    </button>
  );
  return (
    <nav className="sidebar">
      <h1>{team.name}</h1>
      <h2>Channels</h2>
      {channels.map(({ id, name }) => entry(id, <Icon name="hash" />, name))}
      <h2>{bot.realName}</h2>
      {entry("home", <Icon name="home" />, "Home")}
      {entry("dm", <Icon name="thread" />, "Messages", unanswered)}
    </nav>
  );
}
