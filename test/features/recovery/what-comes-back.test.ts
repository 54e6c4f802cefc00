import { requestFor } from "../../e2e/approvals/support.js";
import { runCommand } from "../../harness/process.js";
import { scenario } from "../../harness/scenario.js";
import { fallsAsleep, wakesOf, wakesUp } from "../../harness/waiting.js";
import { githubAgent } from "../accounts/support.js";
import { cardOf, startInCi } from "../follow/support.js";

const GITHUB = "https://github.invalid/mcp";

scenario(
  "a wait, consent, an attached session and a held reply come back, and an added person does not",
  { agent: githubAgent(GITHUB), start: false },
  async (world) => {
    const { slack, agents, lead, environment, redis, ana, bob, cat, expect } = world;
    const vault = agents.addVault({
      credentials: [{ type: "mcp_oauth", mcp_server_url: GITHUB, access_token: "token" }],
    });
    const agent = { id: lead.id, environment: environment.id };
    world.configure({
      agents: {
        lead: { ...agent, builtin_tools: ["wait"] },
        personal: { ...agent, connections: ["github"], starters: ["U0ANA"] },
      },
      personal_vaults: { U0ANA: vault.id },
      channels: {
        C0GENERAL: {
          agent: "lead",
          agents: ["lead", "personal"],
          approvers: ["U0BOB"],
          attachers: ["U0ANA"],
        },
      },
    });
    await world.start();
    const sleeping = await world.run("watch the deploy");
    await ana.mention("add <@U0CAT>", { thread: sleeping.card });
    const adding = slack.events.filter((event) => JSON.stringify(event).includes("add <@U0CAT>"));
    await slack.waitForMessage("can now steer");
    await fallsAsleep(sleeping.session);
    await slack.waitForEdit(sleeping.card, "💤");
    const acting = await world.run("merge it", { flags: "--agent personal" });
    const call = acting.session.asksMcp("github", "merge", { pull: 7 });
    const request = await requestFor(world, "merge");
    await ana.say("then tag it", { thread: acting.card });
    await slack.waitForEdit(request, "then tag it");
    const outside = startInCi(world, "from CI");
    await ana.command(`/agent attach ${outside.id}`);
    const outsideCard = await cardOf(world, "from CI");
    await expect.poll(() => outside.state.metadata).toHaveProperty("switchboard_run");

    await redis.flushall();
    expect((await runCommand(world, ["recover", "--yes"])).stdout).toContain("3 runs rebuilt.");

    await expect.poll(() => redis.zcard("switchboard:waiting")).toBe(1);
    await bob.click(request, "Allow");
    await slack.waitForEdit(request, /still needs .*ana/);
    await ana.click(request, "Allow");
    await call.answer;
    call.finish();
    expect((await acting.session.nextMessage()).text).toContain("then tag it");

    outside.says("CI is green.");
    await slack.waitForMessage({ text: "CI is green.", thread: outsideCard });

    // A catch-up offers it again too, if it happens to run now.
    for (const event of adding) await slack.redeliver(event);
    await ana.waitForPrivate("may have been undone");
    await cat.mention("go on", { thread: sleeping.card });
    await cat.waitForPrivate("can steer this run");
    await ana.click(sleeping.card, "Wake now");
    await wakesUp(sleeping.session);
    expect(wakesOf(sleeping.session)).toBe(1);
  },
);
