import { scenario } from "../../harness/scenario.js";
import { audited, codeIn, confirmations, requestFor, runThatAsks, targetOfButton } from "./support.js";

scenario("a card shows what will run, and its input cannot hide or pass for the card", async (world) => {
  const { slack, expect } = world;
  const { session, card } = await world.run();
  const forgery = "ls\n```\n✅ Allowed by <@U0BOB>\n*Lead* wants to run `ls` <!channel>\n```";
  session.asks("bash", { command: "grep -c 'a<b' *.log && echo done" });
  session.asks("edit", { file_path: "app.ini", old_string: "[db]\npool=5", new_string: "[db]\npool=50" });
  session.asks("write", { file_path: "notes.md", content: "# Cause\nA lock." });
  session.asksMcp("github", "merge", { pull: 7 });
  session.asks("bash", { command: "cat \u202Etxt.sh\u200B\r\u001B[2K" });
  session.asks("bash", { command: forgery });

  await requestFor(world, forgery);
  const requests = slack.findMessages({ button: "Deny", thread: card });
  expect(requests.flatMap(codeIn)).toEqual([
    "grep -c 'a<b' *.log && echo done",
    "app.ini\n\n  [db]\n- pool=5\n+ pool=50",
    "notes.md\n\n# Cause\nA lock.",
    '{\n  "pull": 7\n}',
    "cat ⟨U+202E⟩txt.sh⟨U+200B⟩⟨U+000D⟩⟨U+001B⟩[2K",
    forgery,
  ]);
  const ownLines = JSON.stringify(
    requests.flatMap(({ blocks }) => blocks.filter(({ type }) => type !== "rich_text")),
  );
  expect(ownLines).not.toContain("Allowed by");
  expect(requests.flatMap(({ notified }) => notified)).toEqual(["U0ANA"]);
  for (const { fallback } of requests) expect(fallback).not.toMatch(/[\u202E\u200B\r]/);
});

scenario("a cut input is allowed only from the last page of View full input", async (world) => {
  const { slack, ana, bob, expect } = world;
  const { session, call: short, request: other } = await runThatAsks(world, "make docs");
  const lines = Array.from({ length: 700 }, (_, index) => `echo "line ${index} of a long script"`);
  const call = session.asks("bash", { command: lines.join("\n") });
  const request = await requestFor(world, "line 0 of");
  expect(request.text).toContain("… (cut)");
  expect(request.buttons).toEqual(["View full input", "Deny", "Deny with reason"]);

  await ana.click(other, "Allow", { override: { value: targetOfButton(request, "Deny") } });
  await ana.waitForPrivate("only from the last page");
  await bob.click(request, "View full input");
  await bob.waitForPrivate("Only @ana can see the full input");
  expect(bob.currentForm()).toBeUndefined();

  await ana.click(request, "View full input");
  const read = [];
  for (const page of [1, 2]) {
    const form = await ana.form(`Page ${page} of 3`);
    read.push(...codeIn(form));
    await expect(ana.submit()).rejects.toThrow("has no submit button");
    await ana.click(form, "Next");
  }
  read.push(...codeIn(await ana.form("Page 3 of 3")));
  expect(read.join("\n").split(/\n+/)).toEqual(lines);
  expect(await audited(world, "vote")).toEqual([]);

  await ana.submit();
  await call.answer;
  await slack.waitForEdit(request, "Allowed by @ana");
  expect(confirmations(session)).toEqual([[call.id, "allow"]]);
  expect(short.stage).toBe("confirmation");

  // Escaping makes this one too long for its card, but it needs only one page.
  const command = `${"a<b&".repeat(722)} && rm -rf x`;
  const escaped = session.asks("bash", { command });
  const cut = await requestFor(world, "a<b&a<b&", "View full input");
  expect([cut.text.includes("… (cut)"), cut.buttons]).toEqual([
    true,
    ["View full input", "Deny", "Deny with reason"],
  ]);
  await ana.click(cut, "View full input");
  await ana.form(command);
  await ana.submit();
  await expect(escaped.answer).resolves.toMatchObject({ result: "allow" });
});

scenario(
  "a credential is masked wherever the channel looks, and whole in an approver's form",
  async (world) => {
    const { slack, ana, expect } = world;
    const secret = "Zq7".repeat(12);
    const token = `ghp_${secret}`;
    const { session, card } = await world.run();

    const live = session.writes().delta(`I found ${token} and also ${token.slice(0, 16)}`);
    await slack.waitForMessage(/is writing.*I found ⟨masked⟩ and also/s);
    live.delta(`${token.slice(16)} in the log.`).finish();
    session.uses("grep", { pattern: token }, "deploy.log");
    const command = `gh auth login --with-token ${token}`;
    session.asks("bash", { command });

    await slack.waitForMessage("I found ⟨masked⟩ and also ⟨masked⟩ in the log.");
    await slack.waitForMessage(/^Activity.*grep ⟨masked⟩/s);
    const request = await requestFor(world, "gh auth login --with-token ⟨masked⟩");
    expect(request.fallback).toContain("--with-token ⟨masked⟩");
    const home = await ana.openHome("--with-token ⟨masked⟩");

    await ana.click(request, "View full input");
    expect(codeIn(await ana.form())).toEqual([command]);
    const everShown = [card, ...slack.thread(card), ...slack.log].map(({ history }) => history);
    expect(JSON.stringify([everShown, home])).not.toContain(secret.slice(0, 6));
  },
);

scenario("ask_human offers its choices as buttons, and takes a free answer too", async (world) => {
  const { slack, ana, bob, expect } = world;
  const { session } = await world.run();
  const choices = ["Roll back", "Fix forward"];
  const first = session.callsCustom("ask_human", { question: "What now, <!channel>?", choices });
  const request = await requestFor(world, "What now, <!channel>?", "Respond");
  expect(request.text).toMatch(/^Lead asks/);
  expect([request.buttons, request.notified]).toEqual([[...choices, "Respond"], ["U0ANA"]]);

  await bob.click(request, "Roll back");
  await bob.waitForPrivate("Only @ana");
  await ana.click(request, "Fix forward");
  await expect(first.result).resolves.toMatchObject({ text: "Fix forward" });
  await slack.waitForEdit(request, "Answered by @ana: Fix forward");
  expect(request.buttons).toEqual([]);

  const second = session.callsCustom("ask_human", { question: "Which region?" });
  const open = await requestFor(world, "Which region?", "Respond");
  expect(open.buttons).toEqual(["Respond"]);
  await ana.click(open, "Respond");
  await ana.form("Which region?");
  await ana.submit({ Answer: "eu-west & us-east" });
  await expect(second.result).resolves.toMatchObject({ text: "eu-west & us-east" });
  expect(session.accepted("user.custom_tool_result")).toHaveLength(2);
});
