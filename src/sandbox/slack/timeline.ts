import type { Draft, Message, Messages } from "./messages.js";
import { FAMILY } from "./settings.js";
import type { Delivery } from "./transport/delivery.js";
import { type Contents, type Json, messageToWire } from "./wire.js";
import { APP } from "./world.js";

const CHANNEL_TYPE = { public: "channel", private: "group", dm: "im" };

/** Changes messages and tells the app, as Slack does even when the app made the change itself. */
export interface Timeline {
  /** `delivered` settles once each event has had its first attempt. */
  post(draft: Draft): { message: Message; delivered: Promise<unknown> };
  edit: Messages["edit"];
  remove: Messages["remove"];
}

export function createTimeline(workspace: Contents & { delivery: Delivery }): Timeline {
  const { world, messages, delivery } = workspace;

  async function tell(message: Message, event: Json, { mention = false } = {}): Promise<void> {
    const channel = world.channels.get(message.channel);
    if (message.onlyFor || !channel?.members.has(APP.userId)) return;
    const family = FAMILY[channel.kind];
    const common = { ...event, channel: channel.id, event_ts: event.ts };
    const { extShared } = channel;
    await Promise.all([
      mention &&
        channel.kind !== "dm" &&
        delivery.publish(
          { ...common, type: "app_mention" },
          { name: "app_mention", scope: "app_mentions:read", extShared },
        ),
      delivery.publish(
        { ...common, type: "message", channel_type: CHANNEL_TYPE[channel.kind] },
        { name: `message.${family}`, scope: `${family}:history`, extShared },
      ),
    ]);
  }

  return {
    post(draft) {
      const message = messages.post(draft);
      const mention = message.notified.includes(APP.userId);
      return { message, delivered: tell(message, messageToWire(workspace, message), { mention }) };
    },
    edit(message, content) {
      const previous = messageToWire(workspace, message);
      messages.edit(message, content);
      void tell(message, {
        subtype: "message_changed",
        hidden: true,
        ts: messages.nextTs(),
        message: messageToWire(workspace, message),
        previous_message: previous,
      });
    },
    remove(message) {
      const previous = messageToWire(workspace, message);
      messages.remove(message);
      // One that has replies stays, as a tombstone.
      const change =
        messages.replies(message).length > 0
          ? { subtype: "message_changed", message: messageToWire(workspace, message) }
          : { subtype: "message_deleted", deleted_ts: message.ts };
      void tell(message, {
        ...change,
        hidden: true,
        ts: messages.nextTs(),
        previous_message: previous,
      });
    },
  };
}
