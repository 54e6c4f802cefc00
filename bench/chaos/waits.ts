import { once } from "node:events";
import type { SessionDriver } from "../../src/sandbox/agents/index.js";
import type { GitHub } from "../../src/sandbox/github/index.js";
import { fallsAsleep, wakesOf, wakesUp } from "../../test/harness/waiting.js";
import type { World } from "../../test/harness/world.js";
import { COMMAND } from "./origins.js";
import { createPerson } from "./person.js";
import { occurrences } from "./run.js";
import type { Stage } from "./stage.js";

const WAITS = 2;
const REPOSITORY = "acme/shop";

const KINDS = ["time", "bot", "channel", "pull"] as const;

/** For the config's `channels`. */
export const WAIT_CHANNELS = Object.fromEntries(
  KINDS.map((kind) => [`C0WAITS${kind.toUpperCase()}`, { agent: "waiter", wake_on: ["B0DEPLOYER"] }]),
);

/** For the config's `agents`: Lead once more, since `wait` changes how an alert's updates reach a run. */
export function waiterIn({ lead, environment }: World) {
  const shop = { url: `https://127.0.0.1/${REPOSITORY}`, token_env: "SHOP_TOKEN", default: true };
  return { id: lead.id, environment: environment.id, builtin_tools: ["wait"], repositories: { shop } };
}

/** What a run waits for, and what brings that about. Nobody says anything a second time. */
interface Cause {
  input: object;
  happen?(mark: string): unknown;
}

/** One run for each cause of a wake sleeps and wakes across the storm. */
export async function playWaits(stage: Stage, github: GitHub, stormMs: number): Promise<void> {
  const { slack } = stage.world;
  const deployer = slack.as(slack.addPerson("deployer", { kind: "bot" }));
  const pull = github.addRepository(REPOSITORY, { robot: "write", ana: "write" }).openPull("robot", "A fix");
  const gapMs = stormMs / (WAITS + 1);

  const ended = once(stage.signal, "abort").then(() => Promise.reject(stage.signal.reason));
  ended.catch(() => {});
  const orEnd = <T>(work: Promise<T>) => Promise.race([work, ended]);

  async function sleepAndWake(name: string, session: SessionDriver, { input, happen }: Cause): Promise<void> {
    const read: string[] = [];
    stage.expect(`${name}: ${WAITS} wakes`, () => 1 + Math.sign(wakesOf(session) - WAITS));
    for (let round = 0; round < WAITS; round++) {
      const mark = stage.mark("news");
      if (happen) stage.expect(`${name}: ${mark} read`, () => read.join().split(mark).length - 1);
      await orEnd(fallsAsleep(session, input));
      await stage.sleep(gapMs);
      stage.note(`${name}: ${mark} happens`);
      await happen?.(mark);
      read.push(await orEnd(wakesUp(session)));
    }
    session.endsTurn();
  }

  const plays = KINDS.map(async (kind) => {
    const channel = slack.addChannel(`waits${kind}`);
    const person = createPerson(stage, `waiter${kind}`, channel);
    const session = await COMMAND.begin(stage, person, channel);
    const run = `run ${session.params.metadata?.switchboard_run}`;
    const thread = await stage.until(() => slack.findMessages({ channel, text: run, thread: null })[0]);
    const causes: Record<typeof kind, Cause> = {
      time: { input: { at_most: `${Math.round(gapMs)}ms` } },
      bot: { input: {}, happen: (text) => deployer.alert({ text }, { thread }) },
      channel: { input: { for: ["channel"] }, happen: (text) => person.say(text, { channel }) },
      pull: { input: { for: [pull.url] }, happen: (text) => pull.comment("ana", text) },
    };
    const told = () => occurrences(slack.findMessages({ channel }), "Waking the agent");
    stage.expect(`a wait for ${kind}: a line for each wake`, () => 1 + Math.sign(told() - WAITS));
    await sleepAndWake(`a wait for ${kind}`, session, causes[kind]);
  });
  await Promise.all(plays);
}
