import type { SessionDriver } from "../../src/sandbox/agents/index.js";
import type { Channel } from "../../src/sandbox/slack/index.js";
import type { Person } from "./person.js";
import type { Stage } from "./stage.js";

/** A way for a run to come about. */
export interface Origin {
  /** The keys that its channel needs in the config. `user` is the id of the person who will watch the run. */
  settings?(user: string): object;
  begin(stage: Stage, person: Person, channel: Channel): Promise<SessionDriver>;
}

export const COMMAND: Origin = { begin: typeCommand };

const ELSEWHERE: Origin = {
  settings: (user) => ({ approvers: [user], follow: [{ agent: "lead" }] }),
  async begin({ world, mark }, _, channel) {
    return world.agents.startSession({
      agent: world.lead.id,
      environment_id: world.environment.id,
      metadata: { slack_channel: channel.id },
      budget: { type: "limit", max_list_cost: { amount: "1000", currency: "USD" } },
      prompt: mark("prompt"),
    });
  },
};

const ORIGINS = [COMMAND, ELSEWHERE];

export function originOf(number: number): Origin {
  return ORIGINS[number % ORIGINS.length] as Origin;
}

/** The config's `channels`, for runs named `user0`, `user1` and so on. */
export function channelsFor(runs: number): object {
  const numbers = [...Array(runs).keys()];
  return Object.fromEntries(
    numbers.map((number) => [`C0USER${number}`, originOf(number).settings?.(`U0USER${number}`) ?? {}]),
  );
}

/** Each command that is typed has a prompt of its own, and may start one session at most. */
async function typeCommand(stage: Stage, person: Person): Promise<SessionDriver> {
  const { agents } = stage.world;
  const prompts: string[] = [];
  const started = () => agents.sessions.filter(({ prompt }) => prompts.some((each) => prompt.includes(each)));
  stage.expect(`${person.name}: a session for the command`, () => Math.min(1, started().length));
  await person.command(
    () => {
      const prompt = stage.mark("prompt");
      prompts.push(prompt);
      const count = () => started().filter((each) => each.prompt.includes(prompt)).length;
      stage.expect(`${person.name}: no second run for ${prompt}`, () => Math.max(1, count()));
      return `/agent run ${prompt}`;
    },
    () => started().length,
  );

  const [session] = started() as [SessionDriver];
  const dismiss = (other: SessionDriver) => {
    if (other === session || !started().includes(other)) return;
    stage.windows.push(`${person.name} saw a command fail that had been recorded, and started a second run`);
    other.endsTurn();
  };
  started().forEach(dismiss);
  agents.onSession(dismiss);
  return session;
}
