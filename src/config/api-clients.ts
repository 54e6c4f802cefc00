import { z } from "zod";
import type { References } from "./agent-schema.js";
import { cents, channelId, oneOrMore, section, text } from "./values.js";

export function apiClientsSchema({ agentName, variable }: References) {
  const client = section({
    token_env: oneOrMore(variable).describe(
      "The variable that holds its token. List two while you change from one to the other.",
    ),
    channels: oneOrMore(channelId).describe("The ids of the channels in which it may start runs."),
    agents: oneOrMore(agentName).describe("The agents that it may run, where the channel allows them."),
    max_budget_usd: cents.optional().describe("The most that it may give a run. Default: the channel's."),
  }).transform(({ max_budget_usd, ...rest }) => ({ ...rest, max_budget_cents: max_budget_usd }));
  return z.record(
    text.regex(/^\w[\w.-]{0,39}$/, "must be one word of at most 40 letters and digits"),
    client,
  );
}
