import { key } from "../../../src/store/keys.js";
import { scenario } from "../../harness/scenario.js";
import { SOON_AT_REST } from "../../harness/timing.js";
import { addWebhook, pagesConfig, statusOf } from "./support.js";

const RESOLVED = { title: "[RESOLVED] CheckoutErrors", color: "good" };
const GROWN = {
  title: "[FIRING:2] CheckoutErrors",
  text: "severity=critical checkout-1 answers 500 to 61% of requests\nseverity=critical checkout-2 is down\n",
};

scenario(
  "an alert grows, resolves and returns while its rollback waits",
  { timing: SOON_AT_REST, config: pagesConfig({ match: "*[FIRING*" }) },
  async (world) => {
    const { slack, agents, ana, cat, expect } = world;
    const fire = addWebhook(world);
    const alert = await fire();
    const session = await agents.nextSession();
    const card = await slack.waitForMessage({ text: "started by trigger", thread: alert });
    await expect.poll(() => alert.reactions.map(({ name }) => name)).toEqual(["eyes"]);
    const rollback = session.asks("bash", { command: "kubectl rollout undo deploy/checkout" });
    const request = await slack.waitForMessage({ button: "Allow", thread: alert });
    await expect.poll(() => statusOf(alert)).toEqual(["raised_hand"]);

    const grown = await fire(GROWN);
    const told = await slack.waitForMessage({ text: "no longer waits for a person", thread: alert });
    expect(told.notified).toEqual(["U0ANA", "U0BOB"]);
    await slack.waitForMessage({ text: "goes to that alert's run", thread: grown });
    await slack.waitForEdit(request, "The alert has changed. The agent has yet to hear.");
    expect(request.buttons).not.toContain("Deny and send this");

    await fire({ ...GROWN, ...RESOLVED });
    for (const each of [card, request]) await slack.waitForEdit(each, /The alert resolved .*\d:\d\d/);
    await ana.openHome("The alert resolved");
    await cat.click(request, "Allow");
    await cat.waitForPrivate("Only @ana, @bob can decide");
    await ana.click(request, "Allow");
    await ana.form(/may no longer be needed.*rollout undo/s);
    expect(session.accepted("user.tool_confirmation")).toEqual([]);
    await ana.submit();
    await expect(rollback.answer).resolves.toMatchObject({ result: "allow" });
    rollback.finish("rolled back");
    expect((await session.nextMessage()).text).toMatch(
      /has changed:.*checkout-2 is down.*has resolved:.*\[RESOLVED\]/s,
    );
    session.endsTurn();
    await expect
      .poll(() => [alert, grown].map(statusOf))
      .toEqual([["white_check_mark"], ["white_check_mark"]]);

    await expect.poll(world.isAtRest).toBe(true);
    const returned = await fire();
    const { text } = await session.nextMessage();
    expect(text).toMatch(/> Alertmanager: \[FIRING:1\].*any fix did not hold/s);
    expect(text).not.toContain("[RESOLVED]");
    const restart = session.asks("bash", { command: "kubectl rollout restart deploy/checkout" });
    await ana.click(await slack.waitForMessage({ text: "restart", button: "Allow" }), "Allow");
    await expect(restart.answer).resolves.toMatchObject({ result: "allow" });
    await expect.poll(() => card.text).not.toContain("resolved");
    restart.finish();
    session.endsTurn();
    await expect.poll(() => [grown, returned].map(statusOf)).toEqual([[], ["white_check_mark"]]);
    expect(agents.sessions).toHaveLength(1);

    await ana.command("/agent transcript");
    await expect
      .poll(() =>
        slack.log
          .flatMap(({ files }) => files)
          .map(({ content }) => String(content))
          .join(),
      )
      .toMatch(/alert has changed.*alert has resolved.*alert has returned/s);
  },
);

scenario(
  "a resolution costs no turn, ends allowances, holds back Review, and goes with the next reply",
  { timing: SOON_AT_REST, config: pagesConfig() },
  async (world) => {
    const { slack, agents, ana, expect } = world;
    const pager = slack.as(slack.addPerson("pager", { kind: "bot" }));
    const alert = await pager.alert({ text: "Disk low" });
    const session = await agents.nextSession();
    const write = session.asks("write", { file_path: "a.conf", content: "" });
    await ana.click(await slack.waitForMessage({ button: "Allow for this run" }), "Allow for this run");
    await write.answer;
    write.finish();
    const calls = ["rm a.log", "rm b.log"].map((command) => session.asks("bash", { command }));
    await ana.click(await slack.waitForMessage({ button: "Review" }), "Review");
    await ana.form("rm b.log");

    pager.editAlert(alert, { text: "[RESOLVED] Disk low" });
    await pager.alert({ text: "Resolved" }, { thread: alert });
    const request = await slack.waitForMessage({ text: /rm a\.log.*alert resolved/s, button: "Deny" });
    await ana.submit({ Decision: "Allow the ticked calls", "Call 1": true });
    await ana.form("To allow this anyway, press Allow on its card");
    await ana.click(request, "Deny", { near: "rm a.log" });
    await ana.click(await slack.waitForMessage({ text: "rm b.log", button: "Deny" }), "Deny", {
      near: "rm b.log",
    });
    for (const { answer } of calls) await expect(answer).resolves.toMatchObject({ result: "deny" });

    await slack.waitForMessage({ text: "standing allowances have ended", thread: alert });
    const again = session.asks("write", { file_path: "b.conf", content: "" });
    await ana.click(
      await slack.waitForMessage({ text: /b\.conf.*alert resolved/s, button: "Allow" }),
      "Deny",
    );
    await expect(again.answer).resolves.toMatchObject({ result: "deny" });
    session.endsTurn();
    await expect.poll(world.isAtRest).toBe(true);
    expect(session.accepted("user.message")).toHaveLength(1);

    await ana.say("what happened?", { thread: alert });
    const { text } = await session.nextMessage();
    expect(text.match(/The alert has resolved:/g)).toHaveLength(1);
    expect(agents.sessions).toHaveLength(1);
  },
);

scenario(
  "an update outlasts the halt and a Stop, meets the cap, and gets a new run after Close",
  { timing: SOON_AT_REST, config: pagesConfig({ max_per_hour: 3 }) },
  async (world) => {
    const { slack, agents, redis, ana, expect } = world;
    const pager = slack.as(slack.addPerson("pager", { kind: "bot" }));
    const alert = await pager.alert({ text: "Warning: Errors" });
    const session = await agents.nextSession();
    session.asks("bash", { command: "reboot" });
    await slack.waitForMessage({ button: "Allow" });
    const says = (text) => pager.alert({ text }, { thread: alert, broadcast: true });

    await redis.set(key.halted, 1);
    await says("Critical: Errors");
    await slack.waitForMessage({ text: /could not tell a run.*stopped all runs/, thread: null });
    await redis.del(key.halted);
    await says("Critical: Errors");
    await slack.waitForMessage("no longer waits for a person");
    await ana.say("stop", { thread: alert });
    expect((await slack.waitForMessage("Stopped by ana")).text).not.toContain("held");
    await expect.poll(world.isAtRest).toBe(true);
    expect([session.accepted("user.message").length, statusOf(alert)]).toEqual([
      1,
      ["black_square_for_stop"],
    ]);
    await ana.say("go on", { thread: alert });
    expect((await session.nextMessage()).text).toMatch(/has changed:.*Critical: Errors.*go on/s);
    session.endsTurn();
    await expect.poll(() => statusOf(alert)).toEqual(["white_check_mark"]);

    await ana.command(`/agent close ${session.params.metadata.switchboard_run}`);
    await slack.waitForMessage("closed the run");
    await says("Critical: Errors\nThe database is down too");
    await agents.nextSession("The database is down too");
    await says("Critical: Errors\nThe cache is down too");
    expect((await slack.waitForMessage("which is its limit")).notified).toEqual(["U0ANA", "U0BOB"]);
    await slack.waitForMessage({ text: "The agent has yet to hear", thread: alert });
  },
);
