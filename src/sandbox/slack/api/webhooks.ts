import { z } from "zod";
import { validateBlocks } from "../content/validate.js";
import { refuse } from "../errors.js";
import type { Json } from "../wire.js";
import type { Workspace } from "../workspace.js";
import type { Channel, Person } from "../world.js";
import { isAboutHome } from "./grid.js";

import { type Method, method } from "./method.js";

const MAX_ATTACHMENTS = 100;

const payloadSchema = z.object({
  text: z.string().optional(),
  username: z.string().optional(),
  thread_ts: z.string().optional(),
  blocks: z.unknown().optional(),
  attachments: z.array(z.record(z.string(), z.unknown())).default([]),
});

/** An incoming webhook's URL. It posts as its bot, in one channel, whatever channel the payload names. */
export function webhookUrl(origin: string, bot: Person, channel: Channel): string {
  return `${origin}/services/${bot.id}-${channel.id}`;
}

export function postByWebhook({ world, timeline }: Workspace, hook: string, body: Json): void {
  const [botId = "", channelId = ""] = hook.split("-");
  const author = world.people.get(botId);
  const channel = world.channels.get(channelId);
  if (author?.kind !== "bot" || !channel) refuse("no_service");
  if (channel.archived) refuse("channel_is_archived");
  const payload = payloadSchema.safeParse(body).data ?? refuse("invalid_payload");
  const { text, username, attachments } = payload;
  const blocks = validateBlocks(payload.blocks ?? []);
  if (!text && blocks.length === 0 && attachments.length === 0) refuse("no_text");
  if (attachments.length > MAX_ATTACHMENTS) refuse("too_many_attachments");
  timeline.post({
    channel: channel.id,
    threadTs: payload.thread_ts,
    subtype: "bot_message",
    author,
    username,
    text,
    blocks,
    attachments: attachments.length > 0 ? attachments : undefined,
  });
}

export const botMethods: Record<string, Method> = {
  "bots.info": method(
    { perMinute: 50, scope: "users:read" },
    { bot: z.string(), team_id: z.string().optional() },
    ({ bot: id, team_id }, context) => {
      const bot = context.world.people.get(id.replace(/^B/, "U"));
      if (!isAboutHome(context, team_id) || bot?.kind !== "bot") return refuse("bot_not_found");
      return { bot: { id, name: bot.realName, app_id: `A${id.slice(1)}`, user_id: bot.id, deleted: false } };
    },
  ),
};
