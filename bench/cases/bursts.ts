import { setTimeout as sleep } from "node:timers/promises";
import { type Case, timed, until } from "../rig.js";

const LONG = { timeoutMs: 300_000 };

export const busyChannels: Case = async ({ runs, slack, rateLimited }) => {
  const followed = await runs(20);
  const writing = followed.map(({ session }) => session.writes());
  for (let step = 0; step < 40; step++) {
    for (const [index, { session }] of followed.entries()) {
      session.uses("grep", { pattern: `step ${step}` }, "ok");
      writing[index].delta(`thinking ${step} `);
    }
    await sleep(500);
  }
  const waits = followed.map(({ session }, index) =>
    timed(() => {
      writing[index].finish(`The answer for ${index}.`);
      session.endsTurn();
      return slack.waitForMessage(`The answer for ${index}.`, LONG);
    }),
  );
  const slowest = Math.max(...(await Promise.all(waits))) / 1000;
  return [
    { name: "20 busy runs answer at once: slowest", value: slowest, unit: "s", target: 3 },
    rateLimited("20 busy runs"),
  ];
};

const SUBAGENTS = 25;
/** A card and one packed reply for each, at one post a second. */
const FAN_OUT_FLOOR_S = SUBAGENTS * 2;

export const fanOut: Case = async ({ runs, slack, rateLimited }) => {
  const [{ session }] = await runs(1);
  const names = Array.from({ length: SUBAGENTS }, (_, index) => `worker-${index}`);
  const results = timed(() =>
    Promise.all(names.map((name) => slack.waitForMessage(`Result of ${name}.`, LONG))),
  );
  const team = names.map((name) => session.subagent(name, `Task for ${name}`));
  for (let call = 0; call < 40; call++) {
    for (const subagent of team) subagent.uses("read", { file_path: `src/file-${call}.ts` }, "contents");
    await sleep(110);
  }
  for (const subagent of team) subagent.reports(`Result of ${subagent.name}.`);

  await sleep(20_000);
  const cardMs = await timed(() => {
    session.asks("bash", { command: "deploy" });
    return slack.waitForMessage({ button: "Allow" }, LONG);
  });
  return [
    {
      name: "25 subagents: all results",
      value: (await results) / 1000,
      unit: "s",
      floor: FAN_OUT_FLOOR_S,
      target: FAN_OUT_FLOOR_S * 1.3,
    },
    { name: "25 subagents: an approval meanwhile", value: cardMs / 1000, unit: "s", target: 1.5 },
    rateLimited("25 subagents"),
  ];
};

export const manyApprovals: Case = async ({ runs, slack }) => {
  const [{ session }] = await runs(1);
  const decidable = () =>
    slack
      .findMessages({ button: "Allow" })
      .flatMap(({ buttons }) => buttons.filter((label) => label === "Allow"));
  const ms = await timed(() => {
    for (let index = 0; index < 30; index++)
      session.asks("bash", { command: `kubectl delete pod api-${index}` });
    return until(() => decidable().length === 30);
  });
  return [{ name: "30 approvals at once: all decidable", value: ms / 1000, unit: "s", target: 8 }];
};
