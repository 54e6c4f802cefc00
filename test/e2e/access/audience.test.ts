import { scenario } from "../../harness/scenario.js";
import { ask, untilAtRest } from "../faults/story.js";

// A restart stands in for the minute that Slack's word on a channel is cached.

scenario(
  "a run whose channel becomes shared is stopped, and takes no more work",
  { timing: { lingerMs: 300 } },
  async (world) => {
    const { slack, ana, expect } = world;
    const waiting = await world.run("first");
    const { request } = await ask(world, waiting);
    await untilAtRest(world);
    const working = await world.run("second");
    await world.stop();
    slack.general.extShared = true;
    await world.start();

    await working.session.nextInterrupt();
    await slack.waitForMessage({ text: "now shared with another organisation", thread: working.card });
    await slack.waitForMessage({ text: /Stopped by Switchboard\.$/, thread: working.card });
    await ana.say("go on", { thread: working.card });
    await ana.waitForPrivate(/not sent.*its channel is now shared/s);

    await ana.click(request, "Allow");
    await waiting.session.nextInterrupt();
    await untilAtRest(world);
    expect(waiting.session.accepted("user.tool_confirmation").map(({ result }) => result)).not.toContain(
      "allow",
    );
    expect(working.session.accepted("user.message")).toHaveLength(1);
  },
);

scenario(
  "subagents stay in the run's channel if theirs has a guest, also one who joins later, or if it is made private",
  {
    config: { defaults: { subagent_threads: "C0FEED" }, channels: { C0OPS: { subagent_threads: "C0LOG" } } },
  },
  async (world) => {
    const { slack, people, expect } = world;
    const feed = slack.addChannel("feed", { members: [people.ana] });
    const earlier = await world.run("first");
    earlier.session.subagent("reader");
    await slack.waitForMessage({ text: /^reader/, channel: feed });
    const [ops, log] = [slack.addChannel("ops"), slack.addChannel("log", { members: [people.ana] })];
    const hidden = await world.run("in the open", { channel: ops });
    await world.stop();

    ops.kind = "private";
    hidden.session.subagent("auditor");
    slack.addTo(feed, slack.addPerson("gus", { kind: "guest" }));
    earlier.session.subagent("writer");
    await world.start();
    (await world.run("second")).session.subagent("reviewer");
    for (const name of [/^writer/, /^reviewer/])
      await slack.waitForMessage({ text: name, channel: slack.general, thread: null });
    expect(slack.findMessages({ text: /writer|reviewer/, channel: feed })).toEqual([]);
    await slack.waitForMessage({ text: /^auditor/, channel: ops, thread: null });
    expect(slack.findMessages({ channel: log })).toEqual([]);
  },
);
