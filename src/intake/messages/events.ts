import { repost } from "../../operations/change-run.js";
import type { InForce } from "../../operations/services.js";
import type { Intake } from "../context.js";
import type { Listening } from "../parts.js";
import { offeredBy } from "./incoming.js";
import type { Listener } from "./messages.js";

export function messageEvents(inForce: InForce<Intake>, listen: Listener): Listening["events"] {
  async function onMessage(event: unknown): Promise<void> {
    const intake = inForce();
    const message = offeredBy(event);
    if (!message) return;
    const { channel, ts, thread_ts: threadTs = ts, isDeleted, bot_id: botId } = message;
    if (!isDeleted || botId !== (await intake.people.identity()).bot_id) return listen(channel, message);
    const pointer = await intake.directory.pointer(channel, threadTs);
    if (pointer) await repost(intake, pointer.run, ts);
  }
  return { message: onMessage, app_mention: onMessage };
}
