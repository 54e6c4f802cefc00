import type { ApiCall, CallFault } from "../../src/sandbox/agents/faults.js";
import type { EventFault, StreamFault } from "../../src/sandbox/agents/model/event-faults.js";
import type { Call, Fault } from "../../src/sandbox/slack/index.js";
import type { Kind, Scope, Strike } from "./kind.js";
import type { Stage } from "./stage.js";

/** A call is picked by its name, so that rare ones get their turn. A name given twice is twice as likely. */
const SLACK_WRITES = [
  ...Array(4).fill("chat.postMessage"),
  ...["chat.update", "chat.update", "chat.delete", "reactions.add", "files.completeUploadExternal"],
];
const SLACK_CALLS = [
  ...SLACK_WRITES,
  ...["conversations.replies", "conversations.history", "views.open", "response_url"],
  ...["files.info", "download", "files.getUploadURLExternal", "upload"],
];
const API_WRITES = [
  ...Array(5).fill("events.send"),
  "sessions.create",
  "sessions.update",
  "files.upload",
  "resources.add",
];
const API_CALLS = [
  ...API_WRITES,
  ...["events.list", "events.stream", "threads.events", "threads.stream", "threads.retrieve"],
  ...["sessions.retrieve", "sessions.list", "resources.list", "files.list", "files.download"],
];
/** Spoiling an event that nobody is shown would prove little. */
const TELLING_EVENT = /^(agent\.(message|.*tool_|thread_)|user\.|session\.(thread_|status_idle))/;

/** Faults that lie in wait for a call or an event. Each is sprung once, by the first that it fits. */
function createTraps<Subject, Effect>(stage: Stage) {
  const waiting = new Set<(subject: Subject) => Effect | undefined>();
  return {
    spring(subject: Subject): Effect | undefined {
      for (const trap of waiting) {
        const effect = trap(subject);
        if (effect && waiting.delete(trap)) return effect;
      }
      return undefined;
    },
    set: (effect: Effect, fits: (subject: Subject) => boolean) =>
      new Promise<Subject>((resolve, reject) => {
        stage.signal.addEventListener("abort", reject);
        waiting.add((subject) => {
          if (!fits(subject)) return undefined;
          resolve(subject);
          return effect;
        });
      }),
  };
}

/**
 * Without the look-up, Slack's history comes back with no metadata and the list of sessions comes back empty,
 * so that a post or a session in doubt is never found.
 */
export function wireFaults(stage: Stage, { withoutLookup = false, aimMs = 0 }): Kind[] {
  const { slack, agents } = stage.world;
  const slackTraps = createTraps<Call, Fault>(stage);
  const apiTraps = createTraps<ApiCall, CallFault>(stage);
  const eventTraps = createTraps<{ id: string; type: string }, EventFault>(stage);
  slack.chaos((call) => {
    if (withoutLookup) delete call.args.include_all_metadata;
    return slackTraps.spring(call);
  });
  agents.faults.onCall = (call) => {
    if (withoutLookup && call.route === "sessions.list") call.query.agent_id = "agent_none";
    return apiTraps.spring(call);
  };
  agents.faults.onEvent = eventTraps.spring;

  /** Waits for one of the names for a while, and then takes any. */
  function aim({ random }: Scope, names: string[]): (name: string) => boolean {
    const [wanted, lastAt] = [random.pick(names), Date.now() + aimMs];
    return (name) => name === wanted || (Date.now() > lastAt && names.includes(name));
  }

  const onSlack =
    (fault: Fault, methods = SLACK_CALLS): Strike =>
    async (scope) => {
      const fits = aim(scope, methods);
      const { method, args } = await slackTraps.set(fault, (call) => fits(call.method));
      return `${method} ${args.channel ?? ""}`;
    };

  const onApi =
    (fault: CallFault, routes = API_CALLS): Strike =>
    async (scope) => {
      const fits = aim(scope, routes);
      const { route, sessionId } = await apiTraps.set(fault, (call) => fits(call.route));
      return `${route} ${sessionId ?? ""}`;
    };

  const onStream =
    (fault: StreamFault): Strike =>
    async ({ random }) => {
      const working = () =>
        stage.threads.filter(({ openStreams, status }) => openStreams && status === "running");
      const thread = await stage.until(() => {
        const one = random.pick(working());
        return one?.breakStreams(fault) ? one : undefined;
      });
      return thread.threadId;
    };

  /** Spoils events until one of them is on a thread that is being followed. */
  async function spoilEvent(fault: EventFault) {
    for (;;) {
      const event = await eventTraps.set(fault, ({ type }) => TELLING_EVENT.test(type));
      const threads = stage.threads.filter(({ events }) => events.includes(event));
      if (threads.some(({ openStreams }) => openStreams)) return { event, threads };
    }
  }

  const repeat: Strike = async () => (await spoilEvent({ repeat: true })).event.type;

  const overtake: Strike = async ({ random }) => {
    for (;;) {
      const delayMs = random.between(0.1, 0.4) * stage.timing.settleMs;
      const { event, threads } = await spoilEvent({ delayMs });
      if (await stage.within(delayMs - 100, () => threads.some(({ events }) => events.at(-1) !== event))) {
        return event.type;
      }
    }
  };

  /** The stream is cut with the event in flight, and the listing that follows does not have it yet. */
  const listLate: Strike = async () => {
    const listLateMs = stage.timing.settleMs * 0.6;
    for (;;) {
      const { event, threads } = await spoilEvent({ listLateMs, unstreamed: true });
      for (const thread of threads) thread.breakStreams("cut");
      const ids = threads.map((thread) => ("id" in thread ? thread.id : thread.threadId));
      const isListing = ({ route, status, sessionId, threadId }: ApiCall) =>
        /^(events\.list|threads\.events)$/.test(route) &&
        status === 200 &&
        ids.includes(threadId ?? sessionId);
      const from = agents.calls.length;
      if (await stage.within(listLateMs - 100, () => agents.calls.slice(from).some(isListing))) {
        return `${event.type} ${ids}`;
      }
    }
  };

  const redeliver: Strike = async ({ random }) => {
    const typed = () =>
      slack.events.filter(({ event, outcome }) => event.client_msg_id && outcome === "acked");
    const sent = await stage.until(() =>
      slack.sockets.count() > 0 ? random.pick(typed().slice(-5)) : undefined,
    );
    await slack.redeliver(sent);
    return sent.event.text;
  };

  const dropSockets: Strike = () =>
    stage.until(() => {
      const count = slack.sockets.count();
      slack.sockets.drop();
      return count;
    });

  return [
    { name: "stream ends in mid-turn", share: 4, strike: onStream("end") },
    { name: "stream is cut", share: 4, strike: onStream("cut") },
    { name: "stream goes silent", share: 1, slow: true, strike: onStream("silence") },
    { name: "stream sends an error", share: 4, strike: onStream("error") },
    { name: "stream sends bad JSON", share: 4, strike: onStream("bad-json") },
    { name: "event repeats", share: 6, strike: repeat },
    { name: "event is out of order", share: 6, strike: overtake },
    { name: "event is listable late", share: 4, strike: listLate },
    { name: "API answers 429", share: 4, strike: onApi(429) },
    { name: "API answers 500", share: 4, strike: onApi(500) },
    { name: "API answers 529", share: 4, strike: onApi(529) },
    // A transfer is given minutes, so a file that hangs would outlast the whole run.
    {
      name: "API times out",
      share: 2,
      strike: onApi(
        "hang",
        API_CALLS.filter((route) => !/load$/.test(route)),
      ),
    },
    { name: "API takes a write, loses the reply", share: 7, strike: onApi("drop", API_WRITES) },
    { name: "Slack answers 429", share: 5, strike: onSlack("429") },
    { name: "Slack answers 500", share: 5, strike: onSlack("500") },
    {
      name: "Slack stores a post, loses the reply",
      share: 4,
      strike: onSlack("store-then-drop", ["chat.postMessage"]),
    },
    {
      name: "Slack takes another write, loses the reply",
      share: 3,
      strike: onSlack("store-then-drop", SLACK_WRITES.slice(4)),
    },
    { name: "Slack redelivers an event", share: 5, strike: redeliver },
    { name: "Slack drops the sockets", share: 1, strike: dropSockets },
  ];
}
