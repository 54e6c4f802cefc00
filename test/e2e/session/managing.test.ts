import { scenario } from "../../harness/scenario.js";
import { closeLiveRun } from "../deciding/support.js";
import { callsTo, finish, heardBy, type Scene } from "./support.js";

/** Types a command and returns the private answer to it. */
async function answerTo(person: Scene["ana"], typed: string, place?: Parameters<Scene["ana"]["command"]>[1]) {
  const earlier = person.privately();
  await person.command(typed, place);
  return person.waitForPrivate((message) => !earlier.includes(message));
}

scenario("list and status show this channel's runs, privately", async (world) => {
  const { slack, ana, cat, people, expect } = world;
  expect((await answerTo(cat, "/agent list")).text).toContain("No runs here yet");
  expect((await answerTo(cat, "/agent status")).text).toContain("no open run");
  const hr = slack.addChannel("hr", { kind: "private", members: [people.ana] });
  const [done, secret] = await Promise.all([world.run("tidy up"), world.run("salaries", { channel: hr })]);
  done.session.spends(84);
  done.session.endsTurn();
  const blocked = await world.run("drop the index", { by: people.bob });
  blocked.session.asks("bash", { command: "psql" });
  await Promise.all([slack.waitForEdit(done.card, "Done"), slack.waitForEdit(blocked.card, "1 waiting")]);

  const list = await answerTo(cat, "/agent list");
  expect(list.text.split("\n")).toEqual([
    expect.stringMatching(`drop the index.*1 waiting.*bob · ${blocked.id}`),
    expect.stringMatching(`tidy up.*Done.*\\$0.84 of \\$10 · ana · ${done.id}`),
  ]);
  expect(list.links.map(({ url }) => slack.follow(url))).toEqual([blocked.card, done.card]);
  expect((await answerTo(cat, "/agent status")).text).toMatch(/drop the index.*wants to run bash/s);
  expect((await answerTo(cat, `/agent status ${done.id}`)).text).toContain("tidy up");
  expect((await answerTo(cat, `/agent status ${secret.id}`)).text).toContain("There is no run");
  expect((await answerTo(ana, `/agent status ${secret.id}`)).text).toContain("salaries");

  const guest = slack.as(slack.addPerson("gus", { kind: "guest" }));
  expect((await answerTo(guest, "/agent list")).text).toBe("Guests cannot do that here.");
});

scenario("stop wants an id when there are several, and stops only that run", async (world) => {
  const { slack, ana, bob, expect } = world;
  const [first, second] = await Promise.all([world.run("first"), world.run("second")]);
  const choices = await answerTo(ana, "/agent stop");
  for (const words of ["several runs", first.id, second.id]) expect(choices.text).toContain(words);
  for (const verb of ["stop", "close"])
    expect((await answerTo(bob, `/agent ${verb} ${first.id}`)).text).toContain("Only @ana can stop");

  await ana.command(`/agent stop ${second.id}`);
  await slack.waitForMessage({ text: "Stopped by ana", thread: second.card });
  expect([first.session.status, second.session.status]).toEqual(["running", "idle"]);
  await ana.say("try again", { thread: second.card });
  expect((await second.session.nextMessage()).text).toContain("try again");
});

scenario(
  "close interrupts, waits for idle and archives; a mention then starts a new run",
  { agents: { interruptLagMs: 1_200 } },
  async (world) => {
    const { slack, agents, ana, expect } = world;
    const thread = await ana.mention("tidy the logs");
    const session = await agents.nextSession();
    const card = await slack.waitForMessage({ text: "Working", thread });
    await closeLiveRun(ana);
    await slack.waitForMessage({ text: "ana closed the run", thread, after: card });
    await finish(world);
    expect(session.accepted("user.interrupt")).toHaveLength(1);
    expect(callsTo(world, "sessions.archive").map(({ status }) => status)).toEqual([200]);
    expect(card).toMatchObject({ text: expect.stringContaining("Ended"), buttons: ["Transcript"] });

    await ana.say("hello?", { thread });
    await ana.waitForPrivate(/not sent.*closed the run/);
    await ana.mention("start over", { thread });
    expect((await agents.nextSession()).prompt).toMatch(/> ana: .*tidy the logs.*start over/s);
    expect(heardBy(session)).toHaveLength(1);
  },
);

scenario("close waits for the coordinator to end an open workflow", async (world) => {
  const { slack, ana, expect } = world;
  const { session, card: thread } = await world.run();
  const workflow = session.workflow("audit");
  await slack.waitForMessage({ text: "Workflow audit", thread });
  await closeLiveRun(ana);
  expect((await session.nextMessage()).text).toContain("End every open workflow run (audit)");
  expect(session.state.archived_at).toBeNull();
  workflow.ends("stopped");
  session.endsTurn();
  await slack.waitForEdit(thread, "ana closed the run");
  expect(session.state.archived_at).toBeTruthy();
});

scenario(
  "agents lists what may run here, with models, rosters and versions",
  { start: false },
  async (world) => {
    const { slack, agents, ana, environment, expect } = world;
    const reviewer = agents.addAgent({ name: "Reviewer", model: "claude-haiku-4-5" });
    const roster = [reviewer.id, { type: "self" }, { type: "advisor", model: "claude-opus-5-5" }] as const;
    const multiagent = { type: "coordinator" as const, agents: [...roster] };
    const team = agents.addAgent({
      name: "Captain",
      description: "Ships <things>.",
      model: "claude-sonnet-5",
      multiagent,
    });
    agents.updateAgent(reviewer.id, { model: "claude-opus-5-5" });
    agents.updateAgent(team.id, { name: "Renamed" });
    const ops = slack.addChannel("ops");
    world.configure({
      agents: {
        team: { id: team.id, environment: environment.id, version: 1 },
        gone: { id: "agent_01gone", environment: environment.id },
      },
      defaults: { agent: "team", agents: ["lead", "team"] },
      channels: { [ops.id]: { agent: "lead", agents: ["lead", "gone"] } },
    });
    await world.start();

    const { text } = await answerTo(ana, "/agent agents");
    expect(text.split("\n").map((line) => line.trim())).toEqual([
      "lead  Lead · claude-opus-5-5 · version 1",
      "team (default)  Captain · claude-sonnet-5 · version 1, pinned",
      "Ships <things>.",
      "• Reviewer · claude-haiku-4-5 · version 1",
      "• Captain (self) · claude-sonnet-5 · version 1",
      "• Advisor · claude-opus-5-5",
    ]);
    const there = await answerTo(ana, "/agent agents", { channel: ops });
    expect(there.text).toMatch(/^lead \(default\).*\ngone .*agent_01gone/);
    expect(there.text).not.toContain("Captain");
  },
);
