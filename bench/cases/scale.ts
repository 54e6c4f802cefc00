import { setTimeout as sleep } from "node:timers/promises";
import { type Case, type Figure, type Rig, timed, until } from "../rig.js";

const LONG = { timeoutMs: 300_000 };
const RUNS = 1_000;

/** Starting them takes minutes: Slack takes 300 cards a minute, and the API 1,200 reads. */
export const thousandRuns: Case = async ({ slack, agents, ana, probe, rateLimited }) => {
  const channels = Array.from({ length: 10 }, (_, index) => slack.addChannel(`room${index}`));
  for (let index = 0; index < RUNS; index++)
    await ana.command(`/agent run task ${index}`, { channel: channels[index % 10] });
  await until(() => agents.sessions.filter((session) => session.prompt).length === RUNS);

  await probe();
  // For a minute, every run makes a tool call every five seconds.
  for (let step = 0; step < 600; step++) {
    const share = RUNS / 50;
    const from = (step * share) % RUNS;
    for (const session of agents.sessions.slice(from, from + share))
      session.uses("grep", { pattern: `step ${step}` }, "ok");
    await sleep(100);
  }
  const { peakMb, lagP99Ms } = await probe();
  return [
    { name: "1,000 live runs: not followed", value: RUNS - agents.openStreams, unit: "", target: 0 },
    { name: "1,000 live runs: peak memory", value: peakMb, unit: "MB", target: 450 },
    { name: "1,000 live runs: event-loop lag p99", value: lagP99Ms, unit: "ms", target: 100 },
    rateLimited("1,000 live runs"),
  ];
};

/** The CPU that one run of this many events costs as it happens, and again for the process that takes over. */
async function cpuFor(rig: Rig, app: Rig["process"], events: number) {
  const { slack, probe } = rig;
  const { session } = await rig.run(`${events} events`, { channel: slack.addChannel(`room${Date.now()}`) });
  const cpuUntil = async (of: Rig["process"], marker: string, act: () => Promise<unknown>) => {
    const before = await probe(of);
    await act();
    session.says(marker);
    await slack.waitForMessage(marker, LONG);
    return (await probe(of)).cpuMs - before.cpuMs;
  };

  const live = await cpuUntil(app, `live ${session.id}`, async () => {
    for (let step = 0; session.events.length < events; step++) {
      session.uses("grep", { pattern: `step ${step}` }, "a line of output\n".repeat(10));
      if (step % 50 === 0) session.says(`Progress **report** ${step}.`);
      await sleep(2);
    }
  });
  const next = await rig.standby();
  const recovery = await cpuUntil(next, `recovered ${session.id}`, () => app.kill("SIGTERM"));
  session.endsTurn();
  await until(rig.isAtRest);
  return { live, recovery, next };
}

export const longRun: Case = async (rig) => {
  // Each size gets processes that are equally cold.
  const short = await cpuFor(rig, rig.process, 2_000);
  await short.next.kill("SIGTERM");
  const long = await cpuFor(rig, await rig.standby(), 20_000);
  return (["live", "recovery"] as const).map((phase) => ({
    name: `10× the events: CPU ${phase} (${Math.round(long[phase])} ms against ${Math.round(short[phase])} ms)`,
    value: long[phase] / short[phase],
    unit: "×",
    target: 12,
  }));
};

export const finishedRun: Case = async ({ runs, slack, agents, redis, isAtRest }) => {
  const [{ session }] = await runs(1);
  session.subagent("helper", "help").reports("helped");
  session.says("All done.");
  session.endsTurn();
  await until(isAtRest);
  const calls = () => slack.calls.length + agents.calls.length;
  const before = calls();
  await sleep(20_000);
  const jobs = await redis.keys("switchboard:queue:*:[0-9a-f]*[0-9]");
  return [
    { name: "A finished run: open streams", value: agents.openStreams, unit: "", target: 0 },
    {
      name: "A finished run: jobs and timers",
      value: jobs.length + (await redis.keys("switchboard:queue:*:[0-9]")).length,
      unit: "",
      target: 0,
    },
    { name: "A finished run: calls in 20 s", value: calls() - before, unit: "", target: 0 },
  ];
};

export const failover: Case = async ({ runs, slack, standby, process: first }) => {
  const followed = await runs(10);
  const figures: Figure[] = [];
  let owner = first;
  for (const [signal, target] of [
    ["SIGTERM", 3],
    ["SIGKILL", 20],
  ] as const) {
    const next = await standby();
    const ms = await timed(async () => {
      await owner.kill(signal);
      const texts = followed.map(({ session }) => `after ${signal} ${session.id}`);
      for (const [index, { session }] of followed.entries()) session.says(texts[index]);
      await Promise.all(texts.map((text) => slack.waitForMessage(text, LONG)));
    });
    figures.push({ name: `Ten runs deliver again after ${signal}`, value: ms / 1000, unit: "s", target });
    owner = next;
  }
  return figures;
};
