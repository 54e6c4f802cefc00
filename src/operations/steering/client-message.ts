import { type Change, mergeChanges, type Snapshot } from "../../run/change.js";
import { note } from "../../run/inbox.js";
import { queuedMessage } from "../../run/messages/message.js";
import type { Run } from "../../run/run.js";
import { clientMessageNote } from "../../view/unattended.js";
import { authorise } from "../access.js";
import type { ClientActor } from "../actor.js";
import { changeOpenRun } from "../change-run.js";
import type { Services } from "../services.js";
import { roomForReply } from "./steer.js";

/** Queues an API client's message. Unlike a person's reply, it never answers a question: that is a decision. */
export async function steerAsClient(
  services: Services,
  run: Run,
  client: ClientActor,
  text: string,
  once: string[],
): Promise<void> {
  const author = await authorise(services, run, client, "steer");
  async function queue(snapshot: Snapshot): Promise<Change> {
    // It comes after all that is recorded, a Stop included, whatever the clocks say.
    const latest = Math.max(snapshot.run.stoppedAt ?? 0, ...snapshot.inbox.map(({ at }) => at));
    const message = queuedMessage(author, text, Math.max(services.clock.now(), latest + 1));
    const queued = {
      run: { clientRequest: { at: services.sharedNow() } },
      put: [message, note(message.id, clientMessageNote(client.name, text))],
    };
    return mergeChanges([queued, await roomForReply(services, snapshot)]);
  }
  await changeOpenRun(services, run.id, queue, once);
}
