import { randomUUID } from "node:crypto";
import { z } from "zod";
import { nowMs } from "./changes.js";
import { parseOrRefuse, validateBlocks } from "./content/validate.js";
import { refuse } from "./errors.js";
import type { Message } from "./messages.js";
import type { Timeline } from "./timeline.js";
import type { World } from "./world.js";

const MAX_USES = 5;
const LIFETIME_MS = 30 * 60_000;

const responseSchema = z.object({
  text: z.string().optional(),
  blocks: z.unknown().optional(),
  markdown_text: z.never().optional(),
  response_type: z.enum(["ephemeral", "in_channel"]).optional(),
  thread_ts: z.string().optional(),
  replace_original: z.boolean().optional(),
  delete_original: z.boolean().optional(),
  unfurl_links: z.boolean().optional(),
  unfurl_media: z.boolean().optional(),
});

interface Interaction {
  user: string;
  channel: string;
  /** The message whose button was pressed. */
  original?: Message;
}

export interface Responses {
  issueUrl(interaction: Interaction): string;
  redeem(id: string, body: unknown): void;
  /** Shows a response that came without a URL: the body of a command's acknowledgement. */
  show(interaction: Interaction, body: unknown): void;
}

export function createResponses({
  origin,
  world,
  timeline,
}: {
  origin: string;
  world: World;
  timeline: Timeline;
}): Responses {
  const issued = new Map<string, Interaction & { uses: number; expiresAtMs: number }>();

  const show: Responses["show"] = ({ user, channel, original }, body) => {
    const response = parseOrRefuse(responseSchema, body, "invalid_payload");
    if (original && response.delete_original) return timeline.remove(original);
    const content = { text: response.text, blocks: validateBlocks(response.blocks ?? []) };
    if (!content.text && content.blocks.length === 0) refuse("no_text");
    // The response to a button overwrites its message, for everyone, unless it says otherwise.
    if (original && response.replace_original !== false) return timeline.edit(original, content);
    const isPublic = response.response_type === "in_channel";
    timeline.post({
      ...content,
      channel,
      author: world.bot,
      threadTs: response.thread_ts,
      onlyFor: isPublic ? undefined : user,
      unfurl: isPublic && !(response.unfurl_links === false && response.unfurl_media === false),
    });
  };

  return {
    show,
    issueUrl(interaction) {
      const id = randomUUID();
      issued.set(id, { ...interaction, uses: 0, expiresAtMs: nowMs() + LIFETIME_MS });
      return `${origin}/response/${id}`;
    },
    redeem(id, body) {
      const interaction = issued.get(id) ?? refuse("invalid_url");
      if (nowMs() > interaction.expiresAtMs) refuse("expired_url");
      if (++interaction.uses > MAX_USES) refuse("used_url");
      show(interaction, body);
    },
  };
}
