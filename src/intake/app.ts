import type { RequestListener } from "node:http";
import { isDeepStrictEqual } from "node:util";
import { type App, HTTPReceiver, SocketModeReceiver } from "@slack/bolt";
import type { Adapters, InForce } from "../operations/services.js";
import { clientOptions, slackLogger } from "../slack/client.js";
import { tokenError } from "../slack/errors.js";
import { onEraChange } from "../store/witness.js";
import { derived } from "../support/derived.js";
import type { Http } from "../support/http.js";
import { outageLog } from "../support/log.js";
import { createVerbs } from "./commands/verbs.js";
import { guestChanges } from "./guests.js";
import { RUN_HANDLERS } from "./handlers.js";
import { interactions } from "./interactions/router.js";
import { messageEvents } from "./messages/events.js";
import { createListener } from "./messages/messages.js";
import type { IntakeParts, Listening } from "./parts.js";
import { createRecovery } from "./recovery/after-outage.js";
import { createCatchUp } from "./recovery/catch-up.js";
import { createDeferring } from "./recovery/deferring.js";

export interface RunningIntake {
  /** In HTTP mode: answers Slack's requests. */
  requestListener?: RequestListener;
  isConnected(): boolean;
  close(): Promise<void>;
  /** After `close`: resolves once what was acked has been carried out. */
  drain(): Promise<void>;
}

/** Every listener gets the event, whatever becomes of the others. It throws if any of them did. */
async function dispatch(listeners: Listening[], event: { type: string }): Promise<void> {
  const handling = listeners.map(async ({ events }) => events?.[event.type]?.(event));
  await Promise.allSettled(handling);
  await Promise.all(handling);
}

export async function startIntake(
  services: InForce,
  added: IntakeParts[],
  http: Http,
): Promise<RunningIntake> {
  const parts = [RUN_HANDLERS, ...added];
  const verbs = createVerbs(parts);
  const inForce = derived(services, (current) => ({ ...current, verbs }));
  const adapters: Adapters = services();
  const { env, log, people, slack, db } = adapters;
  await people.identity().catch((error) => Promise.reject(tokenError("SLACK_BOT_TOKEN", error)));
  const logger = slackLogger(log);
  // Reconnecting must be retried without end: the client gives up for good on a failure that reaches it.
  const forSocket = {
    ...clientOptions({ token: env.slackBotToken, apiUrl: env.slackApiUrl, fetch: http.fetch, log }),
    rejectRateLimitedCalls: false,
    retryConfig: { forever: true, factor: 1.5, maxTimeout: 10_000 },
  };
  const receiver = env.slackAppToken
    ? new SocketModeReceiver({
        appToken: env.slackAppToken,
        dispatcher: http.dispatcher,
        logger,
        installerOptions: { clientOptions: forSocket },
      })
    : new HTTPReceiver({ signingSecret: env.slackSigningSecret ?? "", logger });

  const closing = new AbortController();
  let connected = true;
  const listen = createListener(inForce);
  const catchUp = (): void => {
    for (const listener of listeners) listener.catchUp?.();
  };
  const recovery = createRecovery(adapters, listen, catchUp, closing.signal);
  const listeners: Listening[] = [
    guestChanges(inForce),
    {
      events: messageEvents(inForce, recovery.listen),
      catchUp: createCatchUp(adapters, listen, () => connected, closing.signal),
    },
    ...parts.flatMap((each) => each.listen?.(inForce, closing.signal) ?? []),
  ];
  const interact = interactions(inForce, parts, verbs);
  const deferring = createDeferring(adapters, async ({ body, ack }) => {
    try {
      if (body.type !== "event_callback") return await interact(body, ack);
      await dispatch(listeners, body.event);
      await ack();
    } catch (err) {
      log.warn({ err }, "request failed");
      throw err;
    }
  });
  // Bolt's own `App` acks an event before it is recorded, so a crash would lose it. A receiver calls nothing else.
  receiver.init({ processEvent: deferring.receive } as App);
  db.onReconnect(recovery.begin);
  // Replies that a loss has taken are still in Slack.
  onEraChange(db, ({ loss }, before) => {
    if (loss?.stage === "over" && !isDeepStrictEqual(loss, before.loss)) recovery.begin();
  });

  if (receiver instanceof SocketModeReceiver) {
    const noteSocket = outageLog(log, "the Slack socket");
    receiver.client.on("connected", () => {
      connected = true;
      noteSocket(true);
      catchUp();
    });
    receiver.client.on("close", () => {
      connected = receiver.client.websocket?.isActive() ?? false;
      if (!closing.signal.aborted) noteSocket(connected);
    });
    receiver.client.on("reconnecting", () => slack.metrics.reconnects.inc({ service: "slack" }));
    await receiver.start().catch((error) => {
      closing.abort();
      throw tokenError("SLACK_APP_TOKEN", error);
    });
  } else {
    catchUp();
  }

  return {
    requestListener: receiver instanceof HTTPReceiver ? receiver.requestListener : undefined,
    isConnected: () => connected,
    drain: deferring.drain,
    async close() {
      closing.abort();
      await Promise.allSettled([deferring.close(), ...listeners.map(({ running }) => running)]);
      if (receiver instanceof SocketModeReceiver) await receiver.client.disconnect();
    },
  };
}
