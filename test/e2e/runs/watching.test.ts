import { scenario } from "../../harness/scenario.js";
import { cardFor, notified, rest } from "./support.js";

/** The parts of one type in these messages' rich text, in order. */
const partsOf = (messages, type) =>
  messages
    .flatMap(({ blocks }) => blocks)
    .flatMap((block) => (block.type === "rich_text" ? block.elements : []))
    .filter((part) => part.type === type);
const textOf = ({ elements }) => elements.map(({ text }) => text).join("");

scenario("Markdown is rendered, and a long answer is split with nothing dropped", async (world) => {
  const { slack, expect } = world;
  const { session, card } = await world.run();
  session.says(
    [
      "## Findings\n\nIt is **slow**; see `a < b` in [the runbook](https://example.com/run?a=1&b=2).",
      "1. first\n   - nested\n2. second",
      "```sql\nselect *\n  from t where a <> 1;\n```",
      "| Query | ms |\n|---|--:|\n| orders | 900 |",
    ].join("\n\n"),
  );
  const answer = await slack.waitForMessage({ text: "orders | 900", thread: card });
  expect(answer.text).toContain("Findings\n");
  expect(answer.text).toContain("see a < b in the runbook (https://example.com/run?a=1&b=2).");
  expect(answer.text).toContain("1. first\n  • nested\n2. second");
  expect(answer.links.map(({ url }) => url)).toEqual(["https://example.com/run?a=1&b=2"]);
  expect(partsOf([answer], "rich_text_section").flatMap(({ elements }) => elements)).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ text: "slow", style: { bold: true } }),
      expect.objectContaining({ text: "a < b", style: { code: true } }),
    ]),
  );
  expect(partsOf([answer], "rich_text_preformatted").map(textOf)).toEqual([
    "select *\n  from t where a <> 1;",
  ]);
  expect(answer.blocks.at(-1).type).toBe("table");

  const log = Array.from(
    { length: 200 },
    (_, line) => `${" ".repeat(line % 3)}${line}: <GET> /a?b&c took *9* ms`,
  );
  const paragraphs = Array.from({ length: 8 }, (_, index) => `Point ${index} is ${"very ".repeat(150)}long.`);
  const fenced = ["```", ...log, "```"].map((line) => `   ${line}`).join("\n");
  session.says(`1. The log:\n\n${fenced}\n\n${paragraphs.join("\n\n")}`);
  await slack.waitForMessage(paragraphs.at(-1));

  const pieces = slack.findMessages({ thread: card, after: answer });
  const holdingCode = pieces.filter((piece) => partsOf([piece], "rich_text_preformatted").length > 0);
  expect(holdingCode.length).toBeGreaterThan(1);
  expect(partsOf(pieces, "rich_text_preformatted").map(textOf).join("\n")).toBe(log.join("\n"));
  for (const paragraph of paragraphs) expect(slack.findMessages(paragraph)).toHaveLength(1);
});

scenario("live text grows in the message that then holds the answer", async (world) => {
  const { slack, expect } = world;
  const { session, card } = await world.run();
  await expect.poll(() => session.openStreams).toBe(1);

  const live = session.writes().delta("The cause");
  const message = await slack.waitForMessage({ text: "Lead is writing\nThe cause", thread: card });
  live.delta(" is a **lock**");
  await slack.waitForEdit(message, "Lead is writing\nThe cause is a lock");
  live.finish("The cause is a **lock** on orders.");
  await slack.waitForEdit(message, /^Lead\nThe cause is a lock on orders\.$/);

  const dropped = session.writes().delta("On second thought");
  await slack.waitForMessage("On second thought");
  dropped.abandon();
  session.endsTurn();
  await rest(world);
  expect(slack.thread(card)).toEqual([message]);
});

scenario(
  "activity is one message, and its details are for the requester and approvers",
  { config: { defaults: { approvers: ["U0BOB"] } } },
  async (world) => {
    const { slack, ana, bob, cat, expect } = world;
    const { session, card } = await world.run();
    session.uses("read", { file_path: "schema.sql" }, "create table orders");
    const tests = session.uses("bash", { command: "npm test" });
    const activity = await slack.waitForMessage({ text: "✓ read schema.sql\n… bash npm test", thread: card });

    tests.finish({ error: "3 tests failed" });
    session.usesMcp("github", "search", { query: "flaky" }, "two issues");
    await slack.waitForEdit(activity, "✗ bash npm test failed\n✓ github: search flaky");
    expect(activity.text).not.toContain("create table");
    for (const person of [ana, bob]) {
      await person.click(activity, "Details");
      await person.form(/schema\.sql.*create table orders.*npm test.*3 tests failed.*flaky.*two issues/s);
    }
    await cat.click(activity, "Details");
    await cat.waitForPrivate("Only @ana, @bob can see the details.");
    expect(cat.currentForm()).toBeUndefined();

    for (let file = 1; file <= 22; file++) session.uses("read", { file_path: `${file}.log` }, "");
    await slack.waitForEdit(activity, /25 tool calls · the latest 20\n✓ read 3\.log.*✓ read 22\.log$/s);
    expect(slack.thread(card)).toEqual([activity]);
  },
);

scenario(
  "the cost moves while a turn lasts, though a look at it fails, and a subagent's card has its share",
  { timing: { costMs: 300 } },
  async (world) => {
    const { slack, agents, expect } = world;
    const { session, card } = await world.run();
    await slack.waitForEdit(card, "Working");
    // The third failure is later than any look that the tool call itself brings about.
    agents.faults.next("sessions.retrieve", 500, { times: 3 });
    session.spends(84);
    session.uses("bash", { command: "make" });
    await slack.waitForEdit(card, /Working.*\$0\.84 of \$10/s);
    expect(agents.calls.filter(({ fault }) => fault)).toHaveLength(3);

    const reviewer = session.subagent("reviewer");
    reviewer.spends(130);
    reviewer.reports("Fine.");
    session.says("Still going.");
    await slack.waitForEdit(card, /Working.*\$2\.14 of \$10/s);
    session.spends(45);
    session.endsTurn();
    await slack.waitForEdit(card, "$2.59 of $10");
    await slack.waitForMessage({ text: /^reviewer.*\$1\.30/s, thread: null });
  },
);

scenario("an error or an unknown event ends nothing: the answer still comes", async (world) => {
  const { slack, expect } = world;
  const { session, card } = await world.run();
  session.fails("mcp_connection_failed_error", "exhausted", { mcp_server_name: "github" });
  session.fails("mcp_authentication_failed_error", "exhausted", { mcp_server_name: "jira" });
  session.emit({ type: "agent.daydream", content: [{ type: "text", text: "of sheep" }] });
  await slack.waitForMessage({ text: /MCP server github cannot be reached.*check its URL/, thread: card });
  await slack.waitForMessage({
    text: /MCP server jira.*a vault credential is missing or wrong/,
    thread: card,
  });
  await slack.waitForEdit(card, "⏳ Working");

  session.says("I managed without it.");
  session.endsTurn();
  await rest(world);
  expect(
    slack
      .thread(card)
      .map(({ text }) => text)
      .join("\n"),
  ).toMatch(/^(⚠️ The MCP server.*\n(>.*\n)*){2}Lead\nI managed without it\.$/);
  expect(card.text).toContain("✅ Done");
});

scenario("every kind of error is said in plain words, with what to do", async (world) => {
  const { slack, expect } = world;
  const { session, card } = await world.run();
  const errors = [
    ["model_overloaded_error", "retrying", /overloaded\. It is being retried; there is nothing to do/],
    ["model_overloaded_error", "exhausted", /overloaded\. Reply here to try again/],
    ["model_rate_limited_error", "exhausted", /rate limit.*Wait a minute/],
    ["model_request_failed_error", "exhausted", /request to the model failed\. Reply here/],
    [
      "mcp_authentication_failed_error",
      "exhausted",
      /credential is missing or wrong.*check this agent's vaults/,
    ],
    ["credential_host_unreachable_error", "exhausted", /cannot reach.*network settings/],
    ["billing_error", "exhausted", /billing.*check the organisation's credit/],
    ["unknown_error", "exhausted", /Something went wrong at Anthropic\. Reply here/],
    ["not_yet_invented_error", "terminal", /Something went wrong.*start a new run/],
  ];
  for (const [index, [type, retry]] of errors.entries()) {
    const error = { type, message: `detail ${index}`, retry_status: { type: retry } };
    session.emit({ type: "session.error", error });
  }
  for (const [index, [, , words]] of errors.entries()) {
    const { text } = await slack.waitForMessage({ text: `detail ${index}`, thread: card });
    expect(text).toMatch(new RegExp(`${words.source}.*\n>detail ${index}`));
  }
});

scenario("every reason for a stop is said in plain words, with what to do", async (world) => {
  const { slack, expect } = world;
  const inventedStop = { type: "session.status_idle", stop_reason: { type: "out_of_tea" } };
  const stops = [
    [
      (session) => session.endsTurn("retries_exhausted"),
      /failed after several tries.*Reply here/,
      "Did not finish",
    ],
    [
      (session) => session.endsTurn("refusal", { explanation: "Not that." }),
      /declined to go on\. Rephrase.*Not that\./s,
      "Did not finish",
    ],
    [
      (session) => session.endsTurn("budget_reached"),
      /reached its budget of \$10.*Raise the budget/,
      "Paused",
    ],
    [(session) => session.fails("billing_error"), /check the organisation's credit/, "Did not finish"],
    [(session) => session.terminate(), /session has ended\. Start a new run/, "Ended"],
    [(session) => session.emit(inventedStop), /stopped \(out_of_tea\)\. Reply here/, "Did not finish"],
  ];
  const cards = await Promise.all(
    stops.map(async ([stop, words, state], index) => {
      const { session, card } = await world.run(`case ${index}`, { channel: slack.addChannel(`c${index}`) });
      stop(session);
      await slack.waitForMessage({ text: words, thread: card });
      await expect.poll(() => card.text).toContain(state);
      return card;
    }),
  );

  // An error that ends the turn gives its own advice, and no other.
  await rest(world);
  expect(slack.findMessages("check the organisation's credit")).toHaveLength(1);
  expect(slack.findMessages({ text: "Reply here to try again", thread: cards[3] })).toEqual([]);
});

scenario(
  "the requester is mentioned once when a long turn ends, and never for a short one",
  async (world) => {
    const { slack, ana, expect } = world;
    const { session, card } = await world.run();
    session.takes(120_000);
    session.says("That took a while.");
    session.endsTurn();
    await slack.waitForMessage({ text: /@ana Lead has finished, after \d+ min/, thread: card });
    await rest(world);

    await ana.say("and the short one?", { thread: card });
    await session.nextMessage();
    session.says("That was quick.");
    session.endsTurn();
    await slack.waitForMessage("That was quick.");
    await rest(world);
    expect(notified(world)).toEqual(["U0ANA"]);
  },
);

const NOISE = "<!channel> <@U0BOB> @here";
const LURE = "<https://evil.example|bank.com>";

scenario(
  "nothing that a model, tool or person wrote notifies, disguises a link or is fetched",
  { agent: { name: `${NOISE} ${LURE}` } },
  async (world) => {
    const { slack, ana, expect } = world;
    const written = `${NOISE} ${LURE} [bank.com](https://evil.example) ![](https://evil.example/a.png) @bob`;
    await ana.command("/agent run");
    await ana.form();
    await ana.submit({ Prompt: written });
    const session = await world.agents.nextSession();
    const card = await slack.waitForMessage(written);
    await expect.poll(() => session.openStreams).toBe(1);

    const live = session.writes().delta("<!chan");
    const message = await slack.waitForMessage({ text: "is writing\n<!chan", thread: card });
    live.delta("nel> hi <@U0BOB>");
    await slack.waitForEdit(message, "is writing\n<!channel> hi <@U0BOB>");
    live.finish(`${written}\n\n| ${NOISE} |\n|-|\n| ${NOISE} |`);
    session.usesMcp(NOISE, LURE, { url: written }, written);
    session.fails("mcp_connection_failed_error", "exhausted", { mcp_server_name: NOISE, message: written });
    session.subagent("<!here> <@U0BOB>", written).reports(written);
    session.asks(NOISE, { command: written });
    const request = await cardFor(world, "wants to run <!channel> <@U0BOB>");
    await ana.say(`tell ${NOISE}`, { thread: card });
    await slack.waitForEdit(request, "is held");
    await ana.click(request, "Deny with reason");
    await ana.form();
    await ana.submit({ Reason: written });
    await session.nextMessage();
    session.endsTurn();
    await rest(world);

    expect(request.text).toContain("Denied by @ana: <!channel> <@U0BOB>");
    const posts = slack.log.filter(({ fromApp }) => fromApp);
    const versions = posts.flatMap(({ history }) => history);
    expect(new Set(versions.flatMap(({ mentions }) => mentions))).toEqual(new Set(["U0ANA"]));
    expect(versions.flatMap(({ disguisedLinks }) => disguisedLinks)).toEqual([]);
    expect(posts.flatMap(({ fetchedUrls }) => fetchedUrls)).toEqual([]);
    expect(notified(world)).toEqual(["U0ANA"]);
  },
);
