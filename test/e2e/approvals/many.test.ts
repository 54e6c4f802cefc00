import type { View } from "../../../src/sandbox/slack/index.js";
import { scenario } from "../../harness/scenario.js";
import { audited, auditRows, codeIn, confirmations, requestFor, ruled, runThatAsks } from "./support.js";

const ALWAYS = "Allow for this run";

function boxesIn({ blocks }: View) {
  return blocks.flatMap((block) =>
    block.type === "input" && block.element.type === "checkboxes" ? [block.label.text] : [],
  );
}

const ticking = (boxes: string[]) => Object.fromEntries(boxes.map((box) => [box, true]));

scenario("Review settles the three calls that it showed, and not a fourth that came later", async (world) => {
  const { slack, ana, bob, expect } = world;
  const { session, card, call } = await runThatAsks(world, "make one");
  await slack.waitForEdit(card, "1 waiting");
  expect(card.buttons).not.toContain("Review");
  const shown = [call, ...["make two", "make three"].map((command) => session.asks("bash", { command }))];
  await slack.waitForEdit(card, { text: "3 waiting", button: "Review" });

  await bob.click(card, "Review");
  await bob.waitForPrivate("Only @ana can review these");
  await ana.click(card, "Review");
  const form = await ana.form();
  expect(codeIn(form)).toEqual(["make one", "make two", "make three"]);
  const late = session.asks("bash", { command: "make four" });
  const lateRequest = await requestFor(world, "make four");
  await ana.submit({ ...ticking(boxesIn(form)), Decision: "allow" });

  await slack.waitForEdit(card, "1 waiting");
  expect(card.buttons).not.toContain("Review");
  await ana.click(lateRequest, "Deny");
  await Promise.all([...shown, late].map(({ answer }) => answer));
  expect(confirmations(session).sort()).toEqual(
    [...shown.map(({ id }) => [id, "allow"]), [late.id, "deny"]].sort(),
  );
});

scenario("a burst of 32 notifies once, and Review lists 30 and settles only the ticked", async (world) => {
  const { slack, ana, expect } = world;
  const { session, card } = await world.run();
  const calls = Array.from({ length: 32 }, (_, index) =>
    session.asks("bash", { command: `make ${index}.o` }),
  );
  await requestFor(world, "make 31.o");
  await slack.waitForEdit(card, "32 waiting");
  expect(slack.log.flatMap(({ notified }) => notified)).toEqual(["U0ANA"]);

  await ana.click(card, "Review");
  const form = await ana.form("2 more are waiting");
  expect(boxesIn(form)).toHaveLength(30);
  expect(codeIn(form)).toEqual(calls.slice(0, 30).map((_, index) => `make ${index}.o`));
  expect((await ana.submit({ Decision: "allow" })).errors).toEqual({ Decision: "Tick at least one call." });
  await ana.submit({ "Call 2": true, "Call 30": true, Decision: "Deny the ticked calls" });

  await slack.waitForEdit(card, "30 waiting");
  await expect
    .poll(() => confirmations(session).sort())
    .toEqual([calls[1], calls[29]].map((call) => [call?.id, "deny"]).sort());
  expect(await audited(world, "decision")).toHaveLength(2);
});

scenario(
  "Review gives no box to a call that is cut, or that its own rule keeps out",
  ruled([
    { tool: "write", approvers: ["U0BOB"] },
    { tool: "edit", batch: false },
    { tool: "web_fetch", approvers: ["requester", "U0BOB"], approvals: 2 },
  ]),
  async (world) => {
    const { slack, ana, expect } = world;
    const { session, card } = await world.run();
    const plain = session.asks("bash", { command: "make docs" });
    const taken = session.asks("bash", { command: "make clean" });
    session.asks("bash", { command: "make all\n".repeat(100) });
    session.asks("write", { file_path: "a.txt", content: "a" });
    session.asks("edit", { file_path: "b.txt", old_string: "b", new_string: "c" });
    session.asks("web_fetch", { url: "https://example.test/" });
    // Short on its card, where the token is masked, and too long for one block where it is not.
    session.asks("bash", { command: `echo ghp_${"a".repeat(3_500)}; rm -r /srv` });
    await slack.waitForEdit(card, "7 waiting");

    await ana.click(card, "Review");
    const form = await ana.form();
    expect(boxesIn(form).filter((box) => box !== "Call 7")).toEqual(["Call 1", "Call 2"]);
    expect(form.text).toMatch(/input is cut.*Only @bob.*its own card.*its own card/s);
    expect(form.text).toContain("; rm -r /srv");

    await ana.click(await requestFor(world, "make clean"), "Deny", { near: "make clean" });
    await taken.answer;
    await ana.submit({ ...ticking(["Call 1", "Call 2"]), Decision: "allow" });
    await ana.form(/1 of 2 were recorded.*already settled/s);
    await plain.answer;
    expect(confirmations(session)).toEqual([
      [taken.id, "deny"],
      [plain.id, "allow"],
    ]);
  },
);

scenario("a standing allowance covers one tool of one agent and its copies, until revoked", async (world) => {
  const { slack, ana, bob, expect } = world;
  const { session, card } = await world.run();
  const write = (file: string) => ({ file_path: file, content: "text" });
  const [scribe, copy] = [session.subagent("scribe"), session.subagent("scribe")];
  const first = scribe.asks("write", write("first.md"));
  const request = await requestFor(world, "first.md", ALWAYS);
  await bob.click(request, ALWAYS);
  await bob.waitForPrivate("Only @ana");
  await ana.click(request, ALWAYS);
  await first.answer;
  await slack.waitForEdit(card, "scribe may run write for the rest of this run · @ana");

  const covered = [scribe.asks("write", write("second.md")), copy.asks("write", write("third.md"))];
  await Promise.all(covered.map(({ answer }) => answer));
  copy.asks("web_fetch", { url: "https://example.test/" });
  session.asks("write", write("lead.md"));
  await Promise.all([requestFor(world, "example.test"), requestFor(world, "lead.md")]);

  await bob.click(card, "Revoke");
  await bob.waitForPrivate("can revoke this allowance");
  await ana.click(card, "Revoke");
  scribe.asks("write", write("fourth.md"));
  await requestFor(world, "fourth.md");
  await slack.waitForEdit(card, ({ buttons }) => !buttons.includes("Revoke"));

  expect(confirmations(session).sort()).toEqual([first, ...covered].map(({ id }) => [id, "allow"]).sort());
  expect(slack.findMessages(/wants to run.*(second|third)\.md/s)).toEqual([]);
  const rows = (await auditRows(world, "allowance")).map(({ who, outcome, call }) => [who, outcome, call]);
  expect(rows.sort()).toEqual(
    [["U0ANA", "granted", first.id], ...covered.map(({ id }) => ["U0ANA", "used", id])].sort(),
  );
  expect(await audited(world, "revoke")).toEqual(["U0ANA allowance revoked"]);
});

scenario(
  "bash gets an allowance only by a rule, a rule can forbid one, and none outlasts its run",
  ruled([{ tool: "write", allowance: false }], {
    channels: { C0SCRATCH: { rules: [{ tool: "bash", allowance: true }] } },
  }),
  async (world) => {
    const { slack, ana, expect } = world;
    const channel = slack.addChannel("scratch");
    const [usual, scratch] = await Promise.all([
      runThatAsks(world, "make docs"),
      runThatAsks(world, "make clean", { channel }),
    ]);
    usual.session.asks("write", { file_path: "a.txt", content: "a" });
    expect(usual.request.buttons).not.toContain(ALWAYS);
    expect((await requestFor(world, "a.txt")).buttons).not.toContain(ALWAYS);

    await ana.click(scratch.request, ALWAYS);
    await scratch.call.answer;
    const next = scratch.session.asks("bash", { command: "make all" });
    await expect(next.answer).resolves.toMatchObject({ result: "allow" });
    await slack.waitForMessage(/make all.*allowed for this run/);
    const later = await runThatAsks(world, "make check", { channel });
    expect(confirmations(later.session)).toEqual([]);
  },
);
