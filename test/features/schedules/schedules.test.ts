import { vi } from "vitest";
import { doctor } from "../../../src/cli/doctor.js";
import {
  NEWS_CHANNEL,
  readSchedules,
  updateSchedule,
} from "../../../src/features/schedules/store/schedules.js";
import { auditRows } from "../../e2e/approvals/support.js";
import { scenario } from "../../harness/scenario.js";
import { scheduleSoon } from "../../harness/schedule.js";
import type { World } from "../../harness/world.js";

const DAY_MS = 86_400_000;
const channel = "C0GENERAL";
const scheduleKeys = ({ redis }: World) => redis.keys("switchboard:*schedule*");
const said = ({ slack }: World, text: string) => slack.findMessages({ text }).filter((each) => !each.onlyFor);

async function list(person: World["ana"]) {
  const before = person.privately().length;
  await person.command("/agent schedules");
  await vi.waitUntil(() => person.privately().length > before, 10_000);
  return person.privately()[before];
}

/** Has the workers look now, as they do each minute. */
const nudge = ({ redis }: World) => redis.publish(NEWS_CHANNEL, "schedules");

scenario(
  "a person makes a schedule, runs it, pauses it and deletes it, which leaves nothing for good",
  { config: { admins: ["U0CAT"], limits: { schedules_per_channel: 1 } } },
  async (world) => {
    const { slack, agents, redis, ana, bob, cat, expect } = world;
    expect(await scheduleKeys(world)).toEqual([]);
    world.people.ana.timezone = "Asia/Kolkata";
    await ana.command("/agent schedule --agnt lead report");
    await ana.waitForPrivate(/--agnt.*report/s);
    await ana.command('/agent schedule --agent lead --budget 2 --rubric "has figures" report');
    const { blocks, text } = await ana.form("Repeat");
    expect(text).toMatch(/^Times are in Asia\/Kolkata/);
    expect(blocks.find(({ block_id }) => block_id === "time")).toMatchObject({ optional: false });
    const refusal = async (answers) => (await ana.submit(answers)).errorsByBlock;
    expect(await refusal({ time: "25:00" })).toEqual({ time: expect.stringContaining("not a time") });
    expect(await refusal({ cron: "0 9 * * *" })).toEqual({ cron: expect.stringContaining("choose Cron") });
    expect(await refusal({ repeat: "cron", cron: "* * * * *" })).toEqual({
      cron: expect.stringContaining("15 minutes"),
    });
    await ana.submit({ repeat: "cron", cron: "30 9 29 2 *" });
    await ana.form(/At 09:30.*February \(Asia\/Kolkata\)\nreport\nNext:(.*29 Feb \d+, 09:30){3}/s);
    await ana.form(/\$2 a run · rubric .?has figures/);
    await ana.closeForm();
    await cat.click(await list(cat), "Edit");
    await cat.waitForPrivate("nobody else can edit it");
    const own = await list(ana);
    await ana.click(own, "Edit");
    await ana.form("Repeat");
    await ana.submit({ prompt: "report on <b> & co", budget: "3", rubric: "" });
    await ana.closeForm();
    await ana.waitForPrivate(/February.*<b> & co.*\$3 a run.*is changed/s);
    await bob.command("/agent schedule");
    await bob.waitForPrivate("limits.schedules_per_channel");

    await bob.click(await list(bob), "Run now");
    await bob.waitForPrivate("can manage this schedule");
    await cat.click(await list(cat), "Run now");
    await agents.nextSession("report on <b> & co");
    await slack.waitForMessage({ text: /started by ana through schedule.*budget \$3/, thread: null });
    await ana.click(own, "Run now");
    await ana.waitForPrivate("has not finished");

    const schedulers = () => redis.zcard("switchboard:queue:schedules:repeat");
    await ana.click(own, "Pause");
    await expect.poll(schedulers).toBe(0);
    await ana.waitForPrivate("is paused");
    await ana.click(own, "Resume");
    await expect.poll(schedulers).toBe(1);
    const cats = await list(cat);
    await ana.click(own, "Delete");
    await expect.poll(schedulers).toBe(0);
    await ana.waitForPrivate("is deleted");
    expect(own.buttons).toEqual([]);
    await cat.click(cats, "Run now");
    await cat.waitForPrivate("not here any more");
    expect(cats.buttons).toEqual([]);

    expect(agents.sessions).toHaveLength(1);
    expect((await auditRows(world, "schedule")).map(({ who }) => who)).toEqual([
      "U0ANA",
      "U0ANA",
      "U0CAT",
      "U0ANA",
      "U0ANA",
      "U0ANA",
    ]);
    await world.stop();
    for (const name of await scheduleKeys(world)) expect([name, await redis.pttl(name)]).not.toContain(-1);
  },
);

scenario(
  "a firing starts one run on two workers, and a third failure in a row pauses it",
  // The workers look at every schedule once a minute, which must not be what fires it.
  { lead: { starters: ["U0ANA"] }, timing: { minuteMs: 60_000 } },
  async (world) => {
    const { slack, agents, redis, cat, expect } = world;
    await world.start("worker");
    await scheduleSoon(redis, 500, { id: "anas", channel, creator: "U0ANA", prompt: "the report" });
    await updateSchedule(redis, "anas", (each) => each && { ...each, failures: 2 });
    await cat.command("/agent schedule again");
    await cat.form("Repeat");
    expect((await cat.submit()).errors).toEqual({ Prompt: expect.stringContaining("can run lead") });

    (await agents.nextSession("the report")).fails("model_request_failed_error");
    await slack.waitForMessage({ text: "Did not finish", thread: null });
    // The card can say so a moment before the store does.
    await expect
      .poll(() => nudge(world).then(() => said(world, "in a row")), { interval: 500 })
      .toHaveLength(1);
    await slack.waitForMessage(/anas.*is paused: 3 of its runs in a row failed.*@ana/);
    expect(agents.sessions).toHaveLength(1);
  },
);

scenario(
  "after an outage, the config's schedules run if under an hour late and are otherwise reported",
  { start: false },
  async (world) => {
    const { slack, agents, redis, expect } = world;
    function daily(agoMinutes: number, prompt: string) {
      const due = new Date(Date.now() - agoMinutes * 60_000);
      return { cron: `${due.getUTCMinutes()} ${due.getUTCHours()} * * *`, prompt };
    }
    const rewind = (name: string) =>
      updateSchedule(redis, `${channel}:${name}`, (each) => each && { ...each, dueAt: each.dueAt - DAY_MS });
    const schedules = { recent: daily(30, "the recent one"), old: daily(90, "the old one") };
    world.configure({ channels: { [channel]: { approvers: ["U0BOB"], schedules } } });
    await world.start();
    await world.stop();
    await Promise.all([rewind("recent"), rewind("old")]);

    await Promise.all([world.start(), world.start("worker")]);
    await agents.nextSession("the recent one");
    await slack.waitForMessage(/started by schedule .?recent/);
    await slack.waitForMessage(/Schedule .?old.? missed/);
    await rewind("recent");
    await nudge(world);
    await slack.waitForMessage(/Schedule .?recent.? skipped .*its last run/);
    expect([agents.sessions.length, said(world, "missed").length]).toEqual([1, 1]);

    const lines: string[] = [];
    await doctor({ cwd: world.folder, env: world.env, print: (line) => lines.push(line) });
    expect(lines.join("\n")).toMatch(/ok +channels.C0GENERAL.schedules.old: At \d\d:\d\d.*\(UTC\); next /);
    expect(lines.join("\n")).toContain("the app is in #general, which has schedules");

    await world.stop();
    world.configure();
    await world.start();
    expect(await readSchedules(redis)).toEqual([]);
    expect(await redis.keys("switchboard:queue:schedules:repeat*")).toEqual([]);
  },
);
