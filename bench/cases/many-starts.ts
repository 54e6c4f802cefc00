import { setTimeout as sleep } from "node:timers/promises";
import { DEFERRED_NOTICE } from "../../src/view/slow-slack.js";
import { type Case, LATENCY_MS, timed, until } from "../rig.js";

const STARTS = 100;
const PEOPLE = 20;
const REQUESTS = 20;
const SPREAD_MS = 10_000;
const PATIENCE_MS = 120_000;
/** Slack and the API each take 300 a minute, so no limit binds: the last start could be four calls after its command. */
const FLOOR_S = (SPREAD_MS + 4 * LATENCY_MS) / 1000;

export const manyStarts: Case = async ({
  slack,
  agents,
  ana,
  runs,
  standby,
  process: first,
  rateLimited,
}) => {
  const people = Array.from({ length: PEOPLE }, (_, index) => slack.as(slack.addPerson(`person${index}`)));
  const channels = Array.from({ length: STARTS }, (_, index) =>
    slack.addChannel(`team${index}`, { kind: index % 2 ? "private" : "public" }),
  );
  for (const { session } of await runs(REQUESTS)) session.asks("bash", { command: "deploy" });
  await until(() => slack.findMessages({ button: "Allow" }).length === REQUESTS);
  // Lets the app's share of posts fill up again.
  await sleep(10_000);
  await first.kill("SIGTERM");
  await standby();

  const begun = () => agents.sessions.filter(({ prompt }) => prompt.includes("morning")).length;
  const refused = () =>
    people.flatMap((person) => person.privately()).filter(({ text }) => text !== DEFERRED_NOTICE).length;
  const giveUpAt = Date.now() + PATIENCE_MS;
  const ms = await timed(() =>
    Promise.all([
      ana.openHome({ button: "Allow" }),
      ...channels.map(async (channel, index) => {
        await sleep((index * SPREAD_MS) / (STARTS - 1));
        await people[index % PEOPLE].command(`/agent run morning ${index}`, { channel });
      }),
      until(() => begun() + refused() >= STARTS || Date.now() > giveUpAt),
    ]),
  );
  return [
    { name: "100 starts in 10 s: refused or not begun", value: STARTS - begun(), unit: "", target: 0 },
    {
      name: "100 starts in 10 s: all have begun",
      value: ms / 1000,
      unit: "s",
      floor: FLOOR_S,
      target: FLOOR_S * 1.3,
    },
    rateLimited("100 starts"),
  ];
};
