import { randomUUID } from "node:crypto";
import type { ReceiverEvent } from "@slack/bolt";
import { z } from "zod";
import type { Adapters } from "../../operations/services.js";
import { createDeferredRequests } from "../../store/deferred.js";
import { onceName } from "../../store/keys.js";
import { DEFERRED_NOTICE } from "../../view/slow-slack.js";
import { failureKind } from "../context.js";
import { answerLate } from "./late-answer.js";

/** Slack wants its ack within three seconds. This leaves time to record the request. */
const ACK_BY_MS = 1_800;

const bodySchema = z.looseObject({ trigger_id: z.string().optional() });

type Body = ReceiverEvent["body"];
type Handle = (event: ReceiverEvent) => Promise<void>;

export interface Deferring {
  /** Handles what Slack has sent, and sees that it is acked in time. */
  receive: Handle;
  /** Resolves once every request is acked or recorded. What is only recorded is left to another process. */
  close(): Promise<void>;
  /** Resolves once no handler is still at work after its ack. Nothing is stored of that work. */
  drain(): Promise<void>;
}

/**
 * A request whose lookups are slow is recorded as it came and acked, and its handler goes on waiting for them.
 * If the process dies first, another handles it from the start. So nothing is refused for Slack's being slow.
 */
export function createDeferring(adapters: Adapters, handle: Handle): Deferring {
  const { db, directory, timing, log } = adapters;
  const deferred = createDeferredRequests(db, timing.lockMs);
  const held = new Set<string>();
  const finished = new Set<string>();
  const unrecorded = new Set<Promise<void>>();
  const acked = new Set<Promise<void>>();

  function track({ body, ack }: ReceiverEvent): Promise<void> {
    const work: Promise<void> = handle({
      body,
      ack(response) {
        acked.add(work);
        return ack(response);
      },
    }).finally(() => acked.delete(work));
    return work;
  }

  /** If Redis is away, the next sweep removes it. */
  async function finish(id: string): Promise<void> {
    finished.add(id);
    await deferred.remove(id).then(
      () => {
        held.delete(id);
        finished.delete(id);
      },
      () => {},
    );
  }

  /** A handler acks once it has stored or refused what was asked, so the record has done its job. */
  async function ackLate(id: string, body: Body, response: unknown): Promise<void> {
    await Promise.all([finish(id), answerLate(adapters, body, response)]);
  }

  async function defer(id: string, { body, ack }: ReceiverEvent): Promise<boolean> {
    const { token: _, ...kept } = body;
    held.add(id);
    try {
      await deferred.save(id, JSON.stringify(kept));
    } catch (err) {
      log.warn({ err }, "could not record a slow request");
      // It may have been saved all the same.
      finished.add(id);
      return false;
    }
    await ack(body.command && { text: DEFERRED_NOTICE }).catch((err) => log.warn({ err }, "ack failed"));
    return true;
  }

  /** Resolves once the request is acked or recorded. */
  function receive(event: ReceiverEvent): Promise<void> {
    // Sorts by arrival, so that replies that are taken over keep their order.
    const id = `${Date.now()}-${randomUUID()}`;
    return new Promise((resolve, reject) => {
      let deferral: Promise<boolean> | undefined;
      const timer = setTimeout(() => {
        deferral = defer(id, event);
        void deferral.then((isRecorded) => isRecorded && resolve());
      }, ACK_BY_MS);
      const ack = async (response?: unknown): Promise<void> => {
        clearTimeout(timer);
        await ((await deferral) ? ackLate(id, event.body, response) : event.ack(response));
        resolve();
      };
      void track({ ...event, ack })
        .finally(() => clearTimeout(timer))
        .then(resolve, async (error) => {
          if (!(await deferral)) reject(error);
          // Slack will not offer it again, so it is left for a sweep to take.
          else held.delete(id);
        });
    });
  }

  async function takeOver(id: string): Promise<void> {
    held.add(id);
    try {
      const json = await deferred.read(id);
      if (json) {
        const body = bodySchema.parse(JSON.parse(json));
        // Or it would be dropped as a request that we have seen before.
        if (body.trigger_id) await directory.release(onceName.trigger(body.trigger_id));
        await track({ body, ack: (response) => ackLate(id, body, response) });
      }
    } catch (err) {
      if (failureKind(adapters, err) === "outage") return void held.delete(id);
      log.error({ err }, "gave up on a slow request");
    }
    await finish(id);
  }

  async function sweep(): Promise<void> {
    await Promise.all([...finished].map(finish));
    for (const id of await deferred.hold([...held])) void takeOver(id);
  }
  const sweeper = setInterval(() => {
    sweep().catch((err) => log.debug({ err }, "sweep failed"));
  }, timing.stalledMs).unref();

  return {
    receive(event) {
      const work = receive(event).finally(() => unrecorded.delete(work));
      unrecorded.add(work);
      return work;
    },
    close() {
      clearInterval(sweeper);
      return untilEmpty(unrecorded);
    },
    drain: () => untilEmpty(acked),
  };
}

async function untilEmpty(pending: Set<Promise<void>>): Promise<void> {
  while (pending.size > 0) await Promise.allSettled(pending);
}
