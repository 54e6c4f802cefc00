import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { messageSchema, type SlackMessage } from "../../slack/history.js";
import type { Feature } from "../feature.js";
import { createAlertCatchUp } from "./catch-up.js";
import { checkTriggers } from "./doctor.js";
import { createAlertListener, type Offer } from "./listener.js";
import { onReaction } from "./reactions.js";
import { statusReactionsLoop } from "./status-reactions.js";

const postSchema = messageSchema.extend({ channel: z.string() });
const editSchema = postSchema.extend({ message: messageSchema, previous_message: messageSchema });

const wordsOf = ({ text, blocks, attachments }: SlackMessage): unknown[] => [text, blocks, attachments];

function offerIn(event: unknown): Offer | undefined {
  const edit = editSchema.safeParse(event).data;
  const post = postSchema.safeParse(event).data;
  if (!edit) return post && { channel: post.channel, message: post };
  // Slack also reports a change when a message gets a reply.
  const isChanged = !isDeepStrictEqual(wordsOf(edit.message), wordsOf(edit.previous_message));
  return isChanged ? { channel: edit.channel, message: edit.message, editedTs: edit.ts } : undefined;
}

/** A bot's message or a person's reaction starts a run, and the run follows its alert from then on. */
export const alerts: Feature = {
  listen(inForce, closing) {
    const listen = createAlertListener(inForce);
    const catchUp = createAlertCatchUp(inForce, listen, closing);

    async function onMessage(event: unknown): Promise<void> {
      const offer = offerIn(event);
      if (!offer) return;
      const result = await listen(offer).catch((error) => {
        // Slack offers it again too, but minutes later, and only three times.
        catchUp(offer.channel);
        throw error;
      });
      if (result === "unmatched") catchUp(offer.channel);
    }

    return {
      events: { message: onMessage, reaction_added: (event) => onReaction(inForce(), event) },
      catchUp,
    };
  },
  loops: { "status reactions": statusReactionsLoop },
  checks: { title: "Triggers", slack: checkTriggers },
};
