import { describe } from "vitest";
import { scenario } from "../harness/scenario.js";

describe.concurrent.each(["socket", "http"] as const)("over %s", (transport) => {
  scenario("a team works, asks, is unblocked and answers", { transport, realRates: true }, async (world) => {
    const { slack, ana, bob, expect } = world;
    const { session, card } = await world.run("why is checkout failing?");
    expect(session.params.budget).toMatchObject({ max_list_cost: { amount: "1000" } });

    session.says("I'll split this in **two**.");
    const analyst = session.subagent("db-analyst", "find the slow query");
    analyst.uses("read", { file_path: "schema.sql" }, "create table orders");
    const call = analyst.asks("bash", { command: "psql -c 'select 1'" });

    const request = await slack.waitForMessage({ button: "Allow", thread: card });
    expect(request.fallback).toContain("db-analyst wants to run `bash`: psql -c 'select 1'");
    expect(request.notified).toEqual(["U0ANA"]);
    await bob.click(request, "Allow");
    await bob.waitForPrivate("Only @ana can decide this");
    await ana.click(request, "Allow");
    await expect(call.answer).resolves.toMatchObject({ result: "allow" });
    await slack.waitForEdit(request, "Allowed by @ana");
    expect(request.buttons).toEqual([]);

    call.finish("1");
    analyst.reports("Found a lock on orders");
    const lookUp = session.callsCustom("owner_of", { table: "orders" });
    await ana.click(await slack.waitForMessage({ button: "Respond", thread: card }), "Respond");
    await ana.form();
    await ana.submit({ Result: "payments" });
    await expect(lookUp.result).resolves.toMatchObject({ text: "payments" });

    session.says("The cause is a lock.");
    session.spends(84);
    session.endsTurn();
    await slack.waitForMessage({ text: "The cause is a lock.", thread: card });
    const own = await slack.waitForMessage({ text: /^db-analyst/, thread: null });
    await slack.waitForMessage({ text: "Found a lock on orders", thread: own });
    await slack.waitForEdit(card, /Done.*\$0\.84 of \$10/s);

    await ana.say("thanks, now fix it", { thread: card });
    expect((await session.nextMessage()).text).toMatch(/ana.*thanks, now fix it/s);
    session.endsTurn();
    await expect.poll(world.isAtRest).toBe(true);
    expect(session.received.map(({ outcome }) => outcome)).toEqual(Array(4).fill("accepted"));
  });
});
