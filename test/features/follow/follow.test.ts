import { ALL_ASK, audited } from "../../e2e/approvals/support.js";
import { scenario } from "../../harness/scenario.js";
import { SOON_AT_REST } from "../../harness/timing.js";
import {
  BUDGET,
  cardOf,
  FOLLOWING,
  following,
  GENERAL,
  posted,
  reads,
  spentToday,
  startInCi,
} from "./support.js";

const HOUR_MS = 3_600_000;

scenario(
  "CI's session becomes one run, is decided in Slack, and is followed into a later turn",
  { ...FOLLOWING, timing: SOON_AT_REST },
  async (world) => {
    const { slack, ana, bob, expect } = world;
    await world.start("worker");
    // An entry is dated from its start, and not its first session, or an outage before that would lose sessions.
    await expect.poll(() => world.redis.keys("switchboard:follow:since:*")).toHaveLength(1);
    const session = startInCi(world, "deploy build 42", { budget: BUDGET });
    session.says("The build is green.");
    session.spends(30);
    const call = session.asks("bash", { command: "./deploy" });

    const card = await cardOf(world, "deploy build 42");
    const request = await slack.waitForMessage({ button: "Allow", thread: card });
    expect(request.notified).toEqual(["U0BOB"]);
    expect(card.text).toMatch(/started outside Slack.*\$0\.30 of \$5/s);
    await ana.click(request, "Allow");
    await ana.waitForPrivate();
    await bob.click(request, "Allow");
    await expect(call.answer).resolves.toMatchObject({ result: "allow" });
    call.finish("deployed");
    session.endsTurn();
    await slack.waitForEdit(card, "Done");
    await expect.poll(world.isAtRest).toBe(true);

    session.messageInConsole("and roll it back");
    session.says("Rolled back.");
    session.endsTurn();
    await slack.waitForMessage({ text: "Rolled back.", thread: card });
    expect(posted(world, "The build is green.").filter((each) => each !== card)).toHaveLength(1);
    expect(posted(world, /run [0-9a-f]{10}/)).toEqual([card]);
    expect(session.accepted("user.message")).toHaveLength(1);
    expect(await audited(world, "start")).toEqual([expect.stringContaining(`session:${session.id}`)]);
    expect(await spentToday(world)).toBe(30);
  },
);

scenario(
  "only what may come in does, old sessions stay watched, and reads go by the page",
  { timing: SOON_AT_REST, ...FOLLOWING, start: false },
  async (world) => {
    const { slack, agents, redis, expect } = world;
    for (let count = 0; count < 120; count++) startInCi(world, "not for Slack", { metadata: {} }).endsTurn();
    startInCi(world, "long before follow was set up").backdate(2 * HOUR_MS);
    startInCi(world, "a private run", {
      metadata: { slack_channel: GENERAL, switchboard_run: "0123456789" },
    });
    const smuggler = startInCi(world, "with a vault", { vault_ids: [agents.addVault().id] });
    const older = startInCi(world, "from half an hour ago");
    older.backdate(HOUR_MS / 2);
    older.endsTurn();
    const archived = startInCi(world, "tidied away by CI");
    archived.says("All green.");
    archived.endsTurn();
    archived.archive();
    await world.start();

    await slack.waitForMessage({ text: "All green.", thread: await cardOf(world, "tidied away by CI") });
    const card = await cardOf(world, "from half an hour ago");
    expect(card.text).toContain("no budget");
    await slack.waitForMessage(
      new RegExp(`not following the session .?${smuggler.id}.*holds the vault`, "s"),
    );
    await expect.poll(world.isAtRest).toBe(true);
    const [lists, all] = [reads(world, "sessions.list"), agents.calls.length];
    await expect.poll(() => reads(world, "sessions.list")).toBeGreaterThan(lists + 6);
    expect(new Set(agents.calls.slice(all).map(({ route }) => route))).toEqual(new Set(["sessions.list"]));

    // Three days on, it is far behind what is read for new sessions.
    await world.stop();
    older.backdate(72 * HOUR_MS);
    const record = `switchboard:run:${await redis.get(`switchboard:session:${older.id}`)}:run`;
    const run = JSON.parse((await redis.hget(record, "data")) as string);
    run.adoption.createdAt -= 72 * HOUR_MS;
    await redis.hset(record, "data", JSON.stringify(run));
    older.messageInConsole("one more thing");
    older.asks("bash", { command: "ls" });
    await world.start();
    await slack.waitForMessage({ button: "Allow", thread: card });
    expect(posted(world, /run [0-9a-f]{10}|not following/)).toHaveLength(3);
    expect(await audited(world, "refusal")).toEqual([`session:${smuggler.id} adopt ${smuggler.id}: vault`]);
  },
);

scenario(
  "a deployment's sessions come in with their warnings, and each failed firing is told once",
  {
    start: false,
    lead: { rules: [{ tool: "bash", deny: "No." }] },
    agent: { tools: ALL_ASK },
    timing: { doubtMs: 1_000 },
  },
  async (world) => {
    const { slack, agents, lead, environment, expect } = world;
    const base = { agent: lead.id, environment_id: environment.id };
    const nightly = agents.addDeployment({
      ...base,
      name: "<!channel> nightly",
      prompt: "the nightly report",
    });
    agents.addDeployment({ ...base, name: "other", prompt: "another report" }).fires();
    world.configure(following([{ agent: "lead", deployment: nightly.id }, { agent: "lead" }]));
    nightly.failsToFire("vault_archived_error");
    slack.fail("chat.postMessage", "store-then-drop");
    await Promise.all([world.start(), world.start("worker")]);

    const report = await slack.waitForMessage(/nightly.* could not start its session.*It is paused/s);
    expect(report.notified).toEqual(["U0BOB"]);

    nightly.fires();
    const card = await cardOf(world, "the nightly report");
    expect(card.text).toContain(nightly.id);
    expect(card.text).not.toContain("cannot hold back");
    const agent = { type: "agent_with_overrides", id: lead.id, tools: [{ type: "agent_toolset_20260401" }] };
    startInCi(world, "with tools that never ask", { agent });
    expect((await cardOf(world, "with tools that never ask")).text).toMatch(
      /cannot hold back.*can run bash/s,
    );

    const looks = reads(world, "deploymentRuns.list");
    await expect.poll(() => reads(world, "deploymentRuns.list")).toBeGreaterThan(looks + 1);
    expect(posted(world, "could not start")).toHaveLength(1);
    expect(posted(world, "another report")).toEqual([]);
  },
);
