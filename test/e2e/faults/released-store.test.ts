import { BUSY_WORLD } from "../../fixtures/busy-run.js";
import { restoreBusyRun } from "../../fixtures/stored-run.js";
import { scenario } from "../../harness/scenario.js";
import { audited } from "../approvals/support.js";
import { DECISION, finish, PROMPT, REPLY, sentTo, timesShown } from "./story.js";

/** A reminder is due after ten minutes, so the stored timer is about to fire. */
const STORED_AGO_MS = 10 * 60_000 - 10_000;

scenario("a busy run that the first release stored goes on where it was left", BUSY_WORLD, async (world) => {
  const { slack, ana, bob, cat, expect } = world;
  const { session, analyst, call } = await restoreBusyRun(world, "format-1-busy.json", STORED_AGO_MS);
  const card = await slack.waitForMessage({ text: "tidy the logs", thread: null });
  const analystCard = await slack.waitForMessage({ text: /^analyst/, thread: null });
  const request = await slack.waitForMessage({ text: "rm old.log", button: "Allow" });
  await world.start();

  // Nobody has acted, so only the stored timer can wake the run.
  const reminder = await slack.waitForMessage({ text: "Reminder", thread: card });
  expect(reminder.notified).toContain("U0CAT");

  // Bob's vote stands, and counts once. The held reply follows the decision.
  await bob.click(request, "Allow");
  await bob.waitForPrivate("one person counts once");
  expect(request.text).toContain("A reply from ana is held: “and rotate them”");
  await cat.click(request, "Allow");
  await expect(call.answer).resolves.toMatchObject({ result: "allow" });
  expect((await session.nextMessage()).text).toContain("and rotate them");
  call.finish("removed");

  // The allowance covers the subagent's next call, and its words go to the thread that it had.
  session.delegates(analyst, "look again");
  const read = analyst.asks("read", { file_path: "app.log" });
  await expect(read.answer).resolves.toMatchObject({ result: "allow" });
  read.finish("more debug");
  analyst.says("It is the cache that logs.");
  await slack.waitForMessage({ text: "It is the cache that logs.", thread: analystCard });

  analyst.reports("Turn debug off.");
  await finish(world, { session, card });
  expect(request.text).toContain("Allowed by @bob, @cat");
  expect(card.text).toContain("Done");
  expect(analystCard.text).toMatch(/^analyst.*done/);
  expect(slack.messages(slack.general)).toEqual([card, analystCard]);
  expect(sentTo({ session })).toEqual([PROMPT, DECISION, DECISION, REPLY, DECISION]);
  for (const text of ["The logs fill the disk.", "Debug logging is on.", "Lead wants to run", "Reminder"])
    expect(timesShown(world, text), text).toBe(1);

  // New audit entries follow the stored ones.
  expect(await audited(world, "start")).toEqual(["U0ANA budget $10"]);
  expect(await audited(world, "vote")).toEqual([
    "U0ANA allow (allowance)",
    "U0BOB allow (card)",
    "U0CAT allow (card)",
  ]);
  await ana.command("/agent list");
  await ana.waitForPrivate("tidy the logs");
});
