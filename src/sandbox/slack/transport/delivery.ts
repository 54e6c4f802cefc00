import type { Settings } from "../settings.js";
import type { Json } from "../wire.js";
import { APP, TEAM } from "../world.js";
import type { Envelope, Transport } from "./envelope.js";

interface SentEvent {
  /** The subscription that it came under, such as `message.channels`. */
  name: string;
  event: Json;
  payload: Json;
  attempts: number;
  outcome: "pending" | "acked" | "lost";
}

export interface Delivery {
  events: SentEvent[];
  /** Settles after the first attempt, whatever came of it. Retries go on in the background. */
  publish(event: Json, options: { name: string; scope?: string; extShared?: boolean }): Promise<void>;
  redeliver(event: SentEvent): Promise<void>;
  /** Commands and interactions are sent once, and fail in front of the person. */
  interact(type: "interactive" | "slash_commands", payload: Json): Promise<Json>;
  close(): void;
}

export function createDelivery(settings: Settings, transports: Transport[]): Delivery {
  const events: SentEvent[] = [];
  let closed = false;

  const route = (): Transport | undefined => (closed ? undefined : transports.find((one) => one.reachable()));

  async function attempt(sent: SentEvent, reason = "timeout"): Promise<void> {
    const transport = route();
    if (!transport) {
      if (sent.outcome === "pending") sent.outcome = "lost";
      return;
    }
    const retries = sent.attempts++;
    const retry: Envelope["retry"] = retries > 0 ? { attempt: retries, reason } : undefined;
    try {
      await transport.send({ type: "events_api", payload: sent.payload, retry });
      sent.outcome = "acked";
    } catch (error) {
      const delayMs = settings.retryDelaysMs[retries];
      if (delayMs !== undefined) setTimeout(() => void attempt(sent, reasonOf(error)), delayMs).unref();
      else if (sent.outcome === "pending") sent.outcome = "lost";
    }
  }

  return {
    events,
    redeliver: (sent) => attempt(sent),
    async publish(event, { name, scope, extShared = false }) {
      if (settings.events && !settings.events.includes(name)) return;
      if (scope && !settings.scopes.includes(scope)) return;
      const payload = {
        type: "event_callback",
        team_id: TEAM.id,
        api_app_id: APP.id,
        event_id: `Ev${String(events.length + 1).padStart(10, "0")}`,
        event_time: Math.floor((Date.now() + settings.clockSkewMs) / 1000),
        authorizations: [
          {
            enterprise_id: null,
            team_id: TEAM.id,
            user_id: APP.userId,
            is_bot: true,
            is_enterprise_install: false,
          },
        ],
        is_ext_shared_channel: extShared,
        event,
      };
      const sent: SentEvent = { name, event, payload, attempts: 0, outcome: "pending" };
      events.push(sent);
      await attempt(sent);
    },
    async interact(type, payload) {
      const what = payload.command ?? payload.type;
      const transport = route();
      if (!transport) throw new Error(`The app is not connected, so ${what} failed`);
      return transport.send({ type, payload }).catch((cause) => {
        throw new Error(`The app did not acknowledge ${what} within 3 seconds (${reasonOf(cause)})`, {
          cause,
        });
      });
    },
    close() {
      closed = true;
    },
  };
}

function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : "unknown_error";
}
