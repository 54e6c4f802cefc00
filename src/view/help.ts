/** What a newcomer is told, and the buttons that type a command for them. */
import type { Button } from "@slack/types";
import { code, plain, sections, withButtons } from "./blocks.js";
import { handBack } from "./hand-back.js";
import { lines } from "./overview.js";
import type { Content } from "./text/limits.js";

/** A press of such a button is taken as `/agent`, typed by whoever pressed it, where they pressed it. */
export const COMMAND_ACTION = "command";
const VALUE_CHARS = 2_000;

export interface HelpLine {
  heading: string;
  /** Escaped mrkdwn. */
  text: string;
}

/** `words` are in Slack's wire format, which the encoding keeps from being escaped again. False if they do not fit. */
function commandButton(label: string, words: string, style?: Button["style"]): Button | false {
  const value = Buffer.from(words).toString("base64url");
  const action_id = `${COMMAND_ACTION}:${words.split(/\s/, 1)}`;
  return value.length <= VALUE_CHARS && { type: "button", text: plain(label), action_id, value, style };
}

export function commandIn(buttonValue: string): string {
  return Buffer.from(buttonValue, "base64url").toString();
}

const BASICS = [
  "*Steer it:* reply in its thread.",
  "*Answer it:* when it needs an approval or has a question, it asks in its thread and in my Home tab.",
  "*Stop it:* reply `stop` in its thread, or press Stop on its card.",
  "*Find it again:* `/agent list`, or `/agent list checkout` to search.",
];

export function shortHelp({ isDm, hasAgents }: { isDm: boolean; hasAgents: boolean }): Content {
  const more = commandButton("More commands", "help all");
  if (!hasAgents)
    return withButtons(lines(["No agent may run here. Try another channel, or ask the operator."]), more);
  const start = isDm
    ? "*Start a run:* write to me here, such as “why is checkout slow?”"
    : "*Start a run:* mention me with a question, or type `/agent run why is checkout slow?`";
  return withButtons(
    lines([start, ...BASICS]),
    commandButton("Start a run", "run", "primary"),
    commandButton("Agents here", "agents"),
    more,
  );
}

/** Each heading stands once, where it first comes. On a phone every line wraps, so bullets show where one begins. */
export function fullHelp(all: HelpLine[]): Content {
  const headings = [...new Set(all.map(({ heading }) => heading))];
  const blocks = headings.flatMap((heading) => {
    const under = all.filter((line) => line.heading === heading);
    return sections([`*${heading}*`, ...under.map(({ text }) => `• ${text}`)]);
  });
  return { text: "What `/agent` can do here", blocks };
}

export interface UnknownVerb {
  verb: string;
  /** All that was typed, as Slack sent it and as it reads. */
  words: string;
  text: string;
  /** The verb that it may be a slip for. */
  meant?: string;
  hasAgents: boolean;
}

export function unknownVerbOffer({ verb, words, text, meant, hasAgents }: UnknownVerb): Content[] {
  // A mistyped "stop" must not be one press away from starting work.
  const run = hasAgents && !meant && commandButton("Run it as a prompt", `run ${words}`, "primary");
  const advice = meant
    ? `Did you mean \`/agent ${meant}\`?`
    : run
      ? "Shall I give your words to the agent?"
      : "To start a run, begin with `/agent run`.";
  const [first, ...rest] = handBack(`There is no ${code(verb)} command. ${advice}`, text);
  return [withButtons(first as Content, run, commandButton("Help", "help")), ...rest];
}

/** A message cannot open a form, but a press can. */
export function formOffer(verb: string): Content {
  return withButtons(lines([`\`/agent ${verb}\` opens a form.`]), commandButton("Open it", verb, "primary"));
}
