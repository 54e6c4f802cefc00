import { setTimeout as sleep } from "node:timers/promises";
import { type Case, percentile, timed } from "../rig.js";

const SHARES = 40;
const SAMPLES = 5;
/** A channel takes one post a second. */
const GAP_MS = 2_000;

export const fileShares: Case = async ({ slack, agents, ana, bob, run, rateLimited }) => {
  await run("warm up");
  const threads = await Promise.all(Array.from({ length: SHARES }, (_, index) => bob.say(`topic ${index}`)));
  const mention = (prompt: string) =>
    timed(() => Promise.all([ana.mention(prompt), agents.nextSession(prompt)]));
  const share = async (some: typeof threads) => {
    for (const thread of some)
      await bob.say("a log", { thread, files: [{ name: "app.log", content: "text" }] });
  };
  const [quiet, busy]: number[][] = [[], []];

  for (let index = 0; index < SAMPLES; index++) {
    await sleep(GAP_MS);
    quiet.push(await mention(`quiet ${index}.`));
    await sleep(GAP_MS);
    await share(threads.slice(0, SHARES / 2));
    const [ms] = await Promise.all([mention(`busy ${index}.`), share(threads.slice(SHARES / 2))]);
    busy.push(ms);
  }
  const [value, floor] = [percentile(busy, 0.5), percentile(quiet, 0.5)];
  const reads = slack.calls.filter(({ method }) => /^conversations\.(replies|history)$/.test(method)).length;
  return [
    { name: "A mention amid 40 file shares → prompt, median", value, unit: "ms", floor, target: floor * 1.3 },
    { name: "A mention amid 40 file shares: reads of history", value: reads, unit: "", target: 0 },
    rateLimited("40 file shares"),
  ];
};
