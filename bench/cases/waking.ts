import { setTimeout as sleep } from "node:timers/promises";
import { type Case, percentile, type Rig, timed, until } from "../rig.js";

const TURN_EVENTS = 500;
const WAKES = 3;
const LONG = { timeoutMs: 300_000 };

type Run = Awaited<ReturnType<Rig["run"]>>;

/** A run that has made a call every two seconds of its session's time, with a report now and then. */
async function runWith(rig: Rig, events: number): Promise<Run> {
  const run = await rig.run(`${events} events.`, { channel: rig.slack.addChannel(`room${events}`) });
  const { session } = run;
  for (let turn = 1; turn <= events / TURN_EVENTS; turn++) {
    if (turn > 1) session.messageInConsole(`Go on with part ${turn}.`);
    for (let step = 0; session.events.length < turn * TURN_EVENTS; step++) {
      session.uses("grep", { pattern: `step ${step}` }, "a line of output\n".repeat(10));
      session.takes(2_000);
      if (step % 50 === 49) session.says(`Progress **report** ${turn}.${step}.`);
    }
    session.says(`Part ${turn} is done.`);
    session.endsTurn();
    await sleep(50);
  }
  return run;
}

/** From a reply until the run is at rest again. */
async function wake(rig: Rig, { session, card }: Run, round: number) {
  const { slack, agents, ana, probe } = rig;
  const [question, answer] = [`Question ${round}?`, `Answer ${round} of ${session.id}`];
  const [callsBefore, before] = [agents.calls.length, await probe()];
  const answerMs = await timed(async () => {
    await ana.say(question, { thread: card });
    while (!(await session.nextMessage()).text.includes(question));
    session.says(answer);
    await slack.waitForMessage({ text: answer, thread: card }, LONG);
  });
  session.endsTurn();
  await until(rig.isAtRest);
  const reads = agents.calls.slice(callsBefore).filter(({ route }) => route !== "events.send").length;
  return { reads, answerMs, cpuMs: (await probe()).cpuMs - before.cpuMs };
}

export const waking: Case = async (rig) => {
  const runs = [await runWith(rig, 5_000), await runWith(rig, 50_000)];
  await until(rig.isAtRest);
  const samples: Awaited<ReturnType<typeof wake>>[][] = [[], []];
  for (let round = 0; round < WAKES; round++) {
    for (const [index, run] of runs.entries()) samples[index].push(await wake(rig, run, round));
  }
  const measures = [
    ["reads", "API reads"],
    ["cpuMs", "CPU ms"],
    ["answerMs", "ms to answer"],
  ] as const;
  return measures.map(([measure, words]) => {
    const median = (wakes: (typeof samples)[number]) =>
      percentile(
        wakes.map((each) => each[measure]),
        0.5,
      );
    const [short, long] = samples.map(median);
    const name = `Waking 10× the events: ${words} (${Math.round(long)} against ${Math.round(short)})`;
    return { name, value: long / short, unit: "×", target: 1.5 };
  });
};
