import { distance } from "fastest-levenshtein";
import { settingsIn } from "../../operations/place.js";
import type { ChannelSettings } from "../../policy/channel-settings.js";
import { decodeSlackText } from "../../slack/reading/incoming-text.js";
import { fullHelp, shortHelp, unknownVerbOffer } from "../../view/help.js";
import type { Content } from "../../view/text/limits.js";
import type { Intake } from "../context.js";
import type { Invocation } from "../interactions/interaction.js";
import type { HelpEntry } from "../parts.js";

/** For a line about something that needs an agent. */
export function hasAgents({ agents }: ChannelSettings): boolean {
  return agents.length > 0;
}

function starting(text: string, appliesTo: HelpEntry["appliesTo"] = hasAgents): HelpEntry {
  return { heading: "Start a run", text, appliesTo };
}

export const HELP: HelpEntry[] = [
  starting("`/agent run <prompt>` starts one here. A bare `/agent run` opens a form."),
  starting("In a thread, mention me or use the message shortcut *Run an agent on this*. You can also DM me."),
  starting("Flags go before the prompt. `--budget 25` lets it spend that many dollars."),
  starting("`--agent NAME` picks the agent.", ({ agents }) => agents.length > 1),
  starting("`--repo NAME` gives it a repository.", ({ agents }, config) =>
    agents.some((name) => Object.keys(config.agents[name]?.repositories ?? {}).length > 0),
  ),
  starting(
    '`--rubric NAME` or `--rubric "all tests pass"` has the work graded, and revised for up to `--attempts 3`.',
  ),
  ...[
    "`/agent list` shows this channel's runs. Add words or `@someone` to find any that you can see.",
    "`/agent agents` says what may run here, and what each agent is for.",
    "`/agent status`, `stop`, `close` and `takeover` take a run's id, which you can leave out if only one run can be meant.",
    "In your run's thread, mention me with “add @someone” to let them steer, or with “hand to @someone” to make it theirs.",
  ].map((text) => ({ heading: "Manage runs", text })),
];

/** The few things that most people need, or with any word after `help`, all that works in the channel. */
export async function helpFor(
  entries: HelpEntry[],
  intake: Intake,
  { channel, value }: Invocation,
): Promise<Content> {
  // In an outage, too much help is better than none.
  const here = await settingsIn(intake, channel).catch(() => undefined);
  const applies = ({ appliesTo }: HelpEntry): boolean =>
    !here || !appliesTo || appliesTo(here, intake.config, channel);
  return value.trim()
    ? fullHelp(entries.filter(applies))
    : shortHelp({ isDm: channel.startsWith("D"), hasAgents: !here || hasAgents(here) });
}

/** One letter is wrong, missing or extra, or two have changed places. */
function isSlipFor(verb: string, typed: string): boolean {
  const letters = (word: string): string => [...word].sort().join("");
  return distance(verb, typed) <= (letters(verb) === letters(typed) ? 2 : 1);
}

/** `words` is all that followed `/agent`. */
export function offerFor(verbs: string[], here: ChannelSettings, verb: string, words: string): Content[] {
  // A sentence is a prompt, even if it opens with "top" or "lost".
  const isShort = words.trim().split(/\s+/).length <= 2;
  const meant = verbs.find((each) => (isShort || each === "run") && isSlipFor(each, verb));
  return unknownVerbOffer({ verb, words, text: decodeSlackText(words), meant, hasAgents: hasAgents(here) });
}
