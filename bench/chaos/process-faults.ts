import type { Kind, Scope, Strike } from "./kind.js";

/** Longer than a job's lock and the check for stalled jobs together, so that the sleeper loses its runs. */
const FROZEN_MS = 15_000;
/** Longer than Slack waits for an ack. */
const STALLED_MS = 4_000;

const endWorker =
  (signal: NodeJS.Signals): Strike =>
  async ({ fleet }) =>
    fleet.replace([await fleet.busiest()], signal);

const endIntake =
  (signal: NodeJS.Signals): Strike =>
  ({ fleet, random }) =>
    fleet.replace([random.pick(fleet.intakes)], signal);

/** The write has had its effect, and its reply is held back. A call does not say who made it, so both workers die. */
async function killDuring({ stage, fleet }: Scope, hold: { reached: Promise<unknown>; release(): void }) {
  let isHeld = false;
  void hold.reached.then(() => {
    isHeld = true;
  });
  await stage.until(() => isHeld);
  await fleet.replace(fleet.workers, "SIGKILL", hold.release);
}

const halting = (halts: Kind["halts"], kinds: Kind[]) => kinds.map((kind) => ({ ...kind, halts }));

export const PROCESS_FAULTS = [
  ...halting(
    ["worker"],
    [
      { name: "kill -9 of a worker", strike: endWorker("SIGKILL") },
      {
        name: "kill -9 between a post and its record",
        strike: (scope) => killDuring(scope, scope.stage.world.slack.hold("chat.postMessage", "after")),
      },
      {
        name: "kill -9 between a send and its record",
        strike: (scope) =>
          killDuring(
            scope,
            scope.stage.world.agents.faults.hold("events.send", "after", ({ fault }) => !fault),
          ),
      },
      { name: "SIGTERM to a worker", strike: endWorker("SIGTERM") },
      {
        name: "a worker freezes and loses its runs",
        strike: async ({ fleet }) => fleet.freeze(await fleet.busiest(), FROZEN_MS),
      },
    ],
  ),
  ...halting(
    ["slack"],
    [
      { name: "kill -9 of a slack process", strike: endIntake("SIGKILL") },
      { name: "SIGTERM to a slack process", strike: endIntake("SIGTERM") },
      {
        name: "a slack process freezes",
        strike: ({ fleet, random }) => fleet.freeze(random.pick(fleet.intakes), STALLED_MS),
      },
    ],
  ),
  ...halting(
    ["slack", "worker"],
    [
      { name: "Redis restarts", strike: ({ fleet }) => fleet.restartRedis(0) },
      { name: "Redis is full", strike: ({ fleet }) => fleet.fillRedis(STALLED_MS) },
      { name: "Redis is full until the locks lapse", strike: ({ fleet }) => fleet.fillRedis(FROZEN_MS) },
      { name: "Redis is away for a minute", slow: true, strike: ({ fleet }) => fleet.restartRedis(60_000) },
    ],
  ),
];
