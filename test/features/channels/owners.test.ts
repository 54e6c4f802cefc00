import { withServices } from "../../../src/app/services.js";
import { doctor } from "../../../src/cli/doctor.js";
import { loadSettings } from "../../../src/config/settings.js";
import { readSchedules } from "../../../src/features/schedules/store/schedules.js";
import { personActor } from "../../../src/operations/actor.js";
import { changeSetting } from "../../../src/operations/change-setting.js";
import { settingsIn } from "../../../src/operations/place.js";
import { audited, auditRows } from "../../e2e/approvals/support.js";
import { scenario } from "../../harness/scenario.js";
import { scheduleSoon } from "../../harness/schedule.js";
import type { World } from "../../harness/world.js";

type Person = World["ana"];

async function settings(person: Person, channel?: World["slack"]["general"]) {
  if (person.currentForm()) await person.closeForm();
  await person.command("/agent settings", { channel });
  return person.form("Only the operator changes these");
}

/** Returns what the form objects to. */
async function change(person: Person, near: string, text: string, button = "Change") {
  await person.click(await settings(person), button, { near });
  await person.form("The channel is told");
  return (await person.submit({ text })).errorsByBlock.text;
}

async function examine({ folder, env }: World) {
  const lines: string[] = [];
  await doctor({ cwd: folder, env, print: (line) => lines.push(line) });
  return lines.find((line) => line.startsWith("Channels"));
}

/** Ana may start only Lead, and Bob both agents. */
function configure(world: World, channel: object, leadStarters?: string[]) {
  const ids = { id: world.lead.id, environment: world.environment.id };
  world.configure({
    agents: { lead: { ...ids, starters: leadStarters }, prod: { ...ids, starters: ["U0BOB"] } },
    runbooks: { triage: { prompt: "Triage this {{kind}}." } },
    admins: ["U0CAT"],
    defaults: { agent: "lead", approvers: ["U0BOB"] },
    channels: { C0GENERAL: { instructions: "The operator's words.", max_budget_usd: 30, ...channel } },
  });
}

scenario("owners change a channel's settings, and nobody else can", { start: false }, async (world) => {
  const { slack, agents, ana, bob, cat, expect } = world;
  const gus = slack.as(slack.addPerson("gus", { kind: "guest" }));
  configure(world, { owners: ["U0ANA", "U0GUS"] });
  await world.start();

  await gus.command("/agent settings");
  await gus.waitForPrivate("Guests cannot");
  expect(await change(ana, "Instructions", "Use <!channel> db-2.")).toBeUndefined();
  await slack.waitForMessage(/@ana changed this channel's instructions to:.*db-2/s);
  expect(await change(ana, "Default agent", "prod")).toContain("can run prod");
  expect(await change(ana, "Default budget", "31")).toContain("$30");
  slack.fail("chat.postMessage", { error: "internal_error" });
  await ana.submit({ text: "$12.50" });

  await ana.click(await ana.form("Default budget: $12.50"), "Add or edit");
  await ana.click(await ana.form("saved prompt"), "Add a runbook");
  await ana.form("double braces");
  const runbook = { prompt: "Roll {{service}} back.", choices: "service: checkout, search" };
  expect((await ana.submit({ ...runbook, name: "Triage" })).errors.Name).toContain("already");
  await ana.submit({ ...runbook, name: "Roll back" });
  await ana.form(/roll-back.*Saved by @ana/s);

  // Bob sees it all, with no button that changes it.
  const seen = await settings(bob);
  expect(seen.text).toMatch(
    /db-2.*Changed by @ana.*may not start prod.*Largest budget: \$30\nSet for this channel/s,
  );
  expect(seen.buttons).toEqual(["Show"]);
  await bob.click(seen, "Show");
  await bob.click(await bob.form("saved prompt"), "Use");
  await bob.form("Roll {{service}} back.");

  await world.stop();
  const app = await world.start();
  await bob.submit({ Service: "search" });
  expect((await agents.nextSession("Roll search back.")).prompt).toMatch(/owners' instructions.*db-2/s);
  await slack.waitForMessage({ text: /Roll search back.*\$12.50/s, thread: null });
  await slack.waitForMessage("@ana set the default budget here to $12.50");
  const { session } = await world.run("look at production", { by: world.people.bob, flags: "--agent prod" });
  expect(session.prompt).toContain("The operator's words.");
  expect(session.prompt).not.toContain("db-2");
  await bob.command("/agent run --agent prod --runbook roll-back service=search");
  await bob.waitForPrivate("written by @ana, who may not start");

  // Ana is removed while her form is open. What she changed stays until it is reset, which an admin may do.
  await ana.click(await settings(ana), "Change");
  await ana.form("The channel is told");
  configure(world, { owners: ["U0BOB"] });
  await app.reload();
  expect((await ana.submit({ text: "One last thing." })).errors.Instructions).toContain(
    "can change this channel's settings",
  );
  expect(await examine(world)).toMatch(
    /Instructions: .*db-2. \(by U0ANA.*not for prod.*Default agent: lead \(from defaults\).*Runbook roll-back/s,
  );
  const cats = await settings(cat);
  expect(cats.buttons).toEqual(["Reset", "Reset", "Show"]);
  await cat.click(cats, "Reset");
  await cat.form("The operator's words.");
  await slack.waitForMessage("@cat reset this channel's instructions");

  expect(await audited(world, "settings")).toEqual([
    expect.stringMatching(/^U0ANA set instructions/),
    "U0ANA set budget: $12.50",
    expect.stringMatching(/^U0ANA set runbook roll-back/),
    "U0CAT reset instructions",
  ]);
  expect(slack.findMessages({ text: "shows what is in force" })).toHaveLength(4);
  expect(JSON.stringify(slack.log.map(({ blocks }) => blocks))).not.toContain("<!channel>");
});

scenario(
  "an owner pauses a trigger and rewrites its prompt, but does not choose its agent",
  { start: false },
  async (world) => {
    const { slack, agents, redis, ana, bob, expect } = world;
    const pager = slack.as(slack.addPerson("pager", { kind: "bot" }));
    const triggers = {
      pages: { from: "B0PAGER", match: "*disk*", runbook: "triage", params: { kind: "page" } },
      look: { reaction: "eyes", prompt: "Look at this." },
      rest: { from: "B0PAGER", agent: "prod", prompt: "Look at production." },
    };
    const channel = { owners: ["U0ANA", "U0BOB"], triggers };
    configure(world, channel);
    const app = await world.start();
    await pager.alert({ text: "disk full on web" });
    await agents.nextSession("Triage this page.");

    expect(await change(ana, "Trigger rest", "Do as I say.", "Change prompt")).toContain("can run prod");
    await change(ana, "Trigger pages", "Check the volumes first.", "Change prompt");
    await change(bob, "Default agent", "prod");
    await ana.click(await settings(ana), "Pause");
    await slack.waitForMessage(/@ana paused the trigger .?pages/);
    const { ts } = await pager.alert({ text: "disk slow on db" });
    await expect.poll(() => redis.keys(`switchboard:once:alert:*${ts}`)).toHaveLength(1);
    await ana.click(await ana.form("paused"), "Pause", { near: "Trigger look" });
    await slack.waitForMessage(/@ana paused the trigger .?look/);
    await bob.react(await bob.say("what is this?"), "eyes");
    await bob.waitForPrivate(/look.? is paused/);
    await ana.click(await ana.form(), "Resume");
    await pager.alert({ text: "disk gone on cache" });
    await agents.nextSession("Check the volumes first.");

    configure(world, channel, ["U0BOB"]);
    await app.reload();
    await pager.alert({ text: "disk noisy on queue" });
    await agents.nextSession(/Triage this page/);
    expect(agents.sessions.map(({ prompt }) => /disk \w+/.exec(prompt)?.[0])).toEqual([
      "disk full",
      "disk gone",
      "disk noisy",
    ]);
    const starts = await auditRows(world, "start");
    expect(starts.map(({ agent }) => agent)).toEqual(["lead", "lead", "lead"]);
  },
);

scenario(
  "a channel keeps its settings when Slack gives it a new id",
  { config: { admins: ["U0CAT"], channels: { G0SECRET: { owners: ["U0ANA"], starters: ["U0ANA"] } } } },
  async (world) => {
    const { slack, redis, ana, bob, expect } = world;
    const channel = slack.addChannel("secret", { id: "G0SECRET", kind: "private" });
    await ana.click(await settings(ana, channel), "Change", { near: "Default budget" });
    await ana.form("The channel is told");
    await ana.submit({ text: "4" });
    await scheduleSoon(redis, 3_600_000, {
      id: "anas",
      channel: channel.id,
      creator: "U0ANA",
      prompt: "report",
    });
    const { session } = await world.run("before", { channel });

    await slack.changeId(channel, "C0SECRET");
    await slack.redeliver(slack.events.at(-1));
    await expect.poll(() => session.accepted("user.interrupt"), { timeout: 20_000 }).toHaveLength(1);
    await slack.waitForMessage({
      text: /a new id.*stopped your run “before”/,
      channel: slack.dmWith(world.people.ana),
    });
    await bob.command("/agent run let me in", { channel });
    await bob.waitForPrivate("Only @ana can start");
    expect((await world.run("after", { channel })).card.text).toContain("$4");
    expect(await readSchedules(redis)).toMatchObject([{ channel: "C0SECRET" }]);
    await slack.waitForMessage({
      text: /a new id.*replaces .?G0SECRET/,
      channel: slack.dmWith(world.people.cat),
    });
    expect(await examine(world)).toContain("Replace G0SECRET with C0SECRET");
    expect(slack.findMessages({ text: "Invite me back" })).toEqual([]);
  },
);

scenario(
  "changes that are made at once are each kept and audited, up to the limit",
  { start: false, config: { channels: { C0GENERAL: { owners: ["U0ANA"] } } } },
  async (world) => {
    await withServices(loadSettings({ cwd: world.folder, env: world.env }), async (services) => {
      const save = (_: unknown, at: number) =>
        changeSetting(services, personActor("U0ANA"), "C0GENERAL", {
          setting: "runbook",
          name: `r${at}`,
          value: { prompt: "p", params: {} },
        });
      const results = await Promise.allSettled(Array.from({ length: 25 }, save));
      const kept = results.flatMap(({ status }, at) => (status === "fulfilled" ? `r${at}` : []));
      world.expect(kept).toHaveLength(20);
      world
        .expect(Object.keys((await settingsIn(services, "C0GENERAL")).runbooks).sort())
        .toEqual(kept.sort());
    });
    world.expect(await audited(world, "settings")).toHaveLength(20);
  },
);

scenario(
  "a form that is left open shows and changes nothing once its owner has left the private channel",
  { config: { channels: { G0SECRET: { owners: ["U0ANA"], instructions: "The merger." } } } },
  async (world) => {
    const { slack, ana, people, expect } = world;
    const channel = slack.addChannel("secret", { id: "G0SECRET", kind: "private" });
    await ana.click(await settings(ana, channel), "Change");
    await ana.form("The channel is told");
    channel.members.delete(people.ana.id);
    // A restart empties the cache of members.
    await world.stop();
    await world.start();
    expect((await ana.submit({ text: "Mine." })).errors.Instructions).toContain("not in that channel");
    expect(await audited(world, "settings")).toEqual([]);
  },
);
