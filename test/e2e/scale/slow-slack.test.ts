import { key } from "../../../src/store/keys.js";
import { TIMING } from "../../../src/support/timing.js";
import { scenario } from "../../harness/scenario.js";
import type { World } from "../../harness/world.js";

const heard = (session: { events: readonly { type: string }[] }, text: string) =>
  session.events.filter((event) => event.type === "user.message" && JSON.stringify(event).includes(text));
const deferred = ({ redis }: World) => redis.zcard(key.deferred);
const lookupOf = ({ slack }: World, user: string) =>
  slack.hold("users.info", "before", { when: (args) => args.user === user });
const timing = { requestMs: 20_000, placeholderMs: TIMING.placeholderMs };

scenario(
  "when Slack takes 5 s a call, replies, View full input and Stop work, later",
  { timing },
  async (world) => {
    const { slack, ana, expect } = world;
    const [talking, asking, working] = [
      await world.run("talk"),
      await world.run("ask"),
      await world.run("work"),
    ];
    asking.session.asks("bash", { command: `${"echo step\n".repeat(200)}echo the very end` });
    const request = await slack.waitForMessage({ button: "View full input" });
    talking.session.endsTurn();
    // A new process knows nobody.
    await world.stop();
    await world.start();
    slack.settings.latencyMs = 5_000;
    const sinceRestart = slack.events.length;

    await Promise.all([
      ana.say("and the disk?", { thread: talking.card }),
      ana.click(request, "View full input"),
      ana.click(working.card, "Stop"),
    ]);
    expect(slack.events.slice(sinceRestart).filter(({ outcome }) => outcome === "lost")).toEqual([]);
    await expect.poll(() => heard(talking.session, "and the disk?")).toHaveLength(1);
    await expect.poll(() => working.session.interrupted).toBe(true);
    // Slack opens no form later than 3 s after the press.
    await ana.waitForPrivate("echo the very end");
    expect(await deferred(world)).toBe(0);
    slack.settings.latencyMs = 0;
  },
);

scenario(
  "a form opens before a slow lookup ends, and shows only what that allows; whoever closes it is still told",
  { timing },
  async (world) => {
    const { slack, bob, people } = world;
    const { session } = await world.run();
    session.asks("bash", { command: "echo step\n".repeat(200) });
    const request = await slack.waitForMessage({ button: "View full input" });
    const lookup = lookupOf(world, people.bob.id);
    const click = bob.click(request, "View full input");
    await bob.form("Checking your permissions");
    lookup.release();
    await click;
    await bob.form(/Only .* can/);

    const second = lookupOf(world, people.cat.id);
    const late = world.cat.click(request, "View full input");
    await world.cat.form("Checking your permissions");
    await world.cat.closeForm();
    second.release();
    await late;
    await world.cat.waitForPrivate(/Only .* can/);
  },
);

scenario(
  "slow starts are recorded, outlast their process, and reach the API only if they are allowed",
  { timing, config: { defaults: { starters: ["U0ANA"] } } },
  async (world) => {
    const { agents, ana, bob, people, expect } = world;
    const lookups = [people.ana, people.bob].map(({ id }) => lookupOf(world, id));
    await Promise.all([
      ana.command("/agent run by command"),
      ana.mention("by mention"),
      bob.command("/agent run not for bob"),
    ]);
    await ana.waitForPrivate("I have your command");
    // A mention comes as two events.
    expect(await deferred(world)).toBe(4);
    expect(agents.calls.filter(({ route }) => route !== "sessions.list")).toEqual([]);

    const stopping = world.stop();
    await expect.poll(() => world.slack.sockets.count()).toBe(0);
    await expect.poll(async () => (await world.redis.client("LIST")).trim().split("\n")).toHaveLength(1);
    for (const lookup of lookups) lookup.release();
    await stopping;
    expect(await deferred(world)).toBe(4);

    await world.start();
    await Promise.all([agents.nextSession("by command"), agents.nextSession("by mention")]);
    await bob.waitForPrivate(/can start[\s\S]*not for bob/);
    await expect.poll(() => deferred(world)).toBe(0);
    expect(agents.sessions).toHaveLength(2);
  },
);

scenario("a lookup that is slow and then fails allows nothing, and hands the text back", async (world) => {
  const { slack, agents, ana, people, expect } = world;
  const lookup = lookupOf(world, people.ana.id);
  await ana.command("/agent run restart the database");
  slack.settings.scopes = slack.settings.scopes.filter((scope) => scope !== "users:read");
  lookup.release();
  await ana.waitForPrivate(/could not look up your permissions[\s\S]*restart the database/);
  expect(agents.calls.filter(({ route }) => route !== "sessions.list")).toEqual([]);
  await expect.poll(() => deferred(world)).toBe(0);
});

scenario("a form that is refused after its ack is handed back by DM", { timing }, async (world) => {
  const { slack, agents, ana, people, expect } = world;
  await ana.command("/agent run");
  await ana.form();
  // A new process knows nobody, and Ana is a guest by the time that it finds out.
  await world.stop();
  await world.start();
  const lookup = lookupOf(world, people.ana.id);
  expect((await ana.submit({ Prompt: "tidy the logs" })).errors).toEqual({});
  Object.assign(people.ana, { kind: "guest" });
  lookup.release();

  await slack.waitForMessage({ text: /not accepted.*tidy the logs/s, channel: slack.dmWith(people.ana) });
  expect(agents.calls.filter(({ route }) => route === "sessions.create")).toEqual([]);
});
