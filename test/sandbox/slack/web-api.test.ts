import { describe, expect, test } from "vitest";
import { createRateLimits } from "../../../src/sandbox/slack/api/rate-limits.js";
import { buttons, clientOf, plain, section, workspace } from "./setup.js";

const rich = (...elements: object[]) => ({
  type: "rich_text",
  elements: [{ type: "rich_text_section", elements }],
});
const table = { type: "table", rows: [[{ type: "raw_text", text: "a" }]] };

describe("blocks", () => {
  test.each([
    ["51 blocks", Array(51).fill({ type: "divider" }), "invalid_blocks"],
    ["a long section", [section("x".repeat(3001))], "invalid_blocks"],
    ["an invented type", [{ type: "banner" }], "invalid_blocks"],
    ["an invented property", [{ type: "divider", colour: "red" }], "invalid_blocks"],
    ["empty rich text", [rich({ type: "text", text: "" })], "invalid_blocks"],
    ["a repeated block id", Array(2).fill({ type: "divider", block_id: "a" }), "invalid_blocks"],
    ["a repeated action id", [buttons("v", "Allow", "Allow")], "invalid_blocks"],
    ["two tables", [table, table], "invalid_blocks"],
    ["markdown that expands past 50", [{ type: "markdown", text: "# a\nb\n".repeat(26) }], "invalid_blocks"],
    ["too much text", [rich({ type: "text", text: "x".repeat(13_001) })], "msg_blocks_too_long"],
  ])("refuses %s", async (_, blocks, error) => {
    const { slack, client, channel } = await workspace();
    await expect(client.chat.postMessage({ channel, text: "t", blocks })).rejects.toThrow(error);
    expect(slack.log).toEqual([]);
  });

  test("an edit holds 4,000 bytes of text, drops omitted blocks and keeps omitted metadata", async () => {
    const { slack, client, channel } = await workspace();
    const metadata = { event_type: "post", event_payload: { id: "1" } };
    await client.chat.postMessage({
      channel,
      text: "t",
      blocks: [section("*a* &lt;b"), table, buttons("v", "Go")],
      metadata,
    });
    const message = await slack.waitForMessage({ text: "a <b\na", button: "Go" });
    await expect(client.chat.update({ channel, ts: message.ts, text: "é".repeat(2001) })).rejects.toThrow(
      "msg_too_long",
    );
    await client.chat.update({ channel, ts: message.ts, text: "bare" });
    expect(message).toMatchObject({
      text: "bare",
      blocks: [],
      buttons: [],
      metadata,
      history: { length: 2 },
    });
  });

  test("a view is checked too", async () => {
    const { client, ana } = await workspace();
    const modal = { type: "modal" as const, title: plain("x".repeat(25)), blocks: [] };
    await expect(client.views.open({ trigger_id: "t", view: modal })).rejects.toThrow("invalid_arguments");
    const home = { user_id: ana.id, view: { type: "home" as const, blocks: [section("hi")] } };
    await client.views.publish(home);
    await expect(client.views.publish({ ...home, hash: "old" })).rejects.toThrow("hash_conflict");
  });
});

describe("what a message sets off", () => {
  test.each([
    [{ text: "<!here> <@U0ANA> <!subteam^S1>" }, ["here", "U0ANA", "S1"]],
    [{ text: "&lt;!here&gt; @here" }, []],
    [{ text: "<!channel>", blocks: [section("quiet")] }, ["channel"]],
    [{ text: "t", blocks: [section("@here @ana")] }, ["here", "U0ANA"]],
    [
      { text: "t", blocks: [{ type: "section", text: { type: "mrkdwn", text: "@here", verbatim: true } }] },
      [],
    ],
    [
      { text: "t", blocks: [rich({ type: "text", text: "<!here>" }, { type: "user", user_id: "U0ANA" })] },
      ["U0ANA"],
    ],
  ])("%j notifies %j", async (content, notified) => {
    const { slack, client, channel } = await workspace();
    await client.chat.postMessage({ channel, ...content });
    expect(slack.log[0]?.notified).toEqual(notified);
  });

  test("an edit mentions without notifying", async () => {
    const { slack, client, channel } = await workspace();
    const { ts = "" } = await client.chat.postMessage({ channel, text: "t" });
    await client.chat.update({ channel, ts, text: "<@U0ANA>" });
    expect(slack.log[0]).toMatchObject({ text: "@ana", mentions: ["U0ANA"], notified: [] });
  });

  test("links are fetched unless both flags are off, and a false label is noticed", async () => {
    const { slack, client, channel } = await workspace();
    const text = "<https://a.test/x|bank.test> <https://a.test/x|docs>";
    await client.chat.postMessage({ channel, text, unfurl_links: false });
    await client.chat.postMessage({ channel, text, unfurl_links: false, unfurl_media: false });
    expect(slack.log.map((message) => message.fetchedUrls)).toEqual([["https://a.test/x"], []]);
    expect(slack.log[0]?.disguisedLinks).toEqual([{ url: "https://a.test/x", label: "bank.test" }]);
  });
});

describe("access", () => {
  test("tokens and scopes", async () => {
    const { slack, client, channel } = await workspace({ scopes: ["chat:write", "commands"] });
    expect((await client.auth.test()).response_metadata?.scopes).toEqual(["chat:write", "commands"]);
    await expect(clientOf(slack, "xoxb-wrong").auth.test()).rejects.toThrow("invalid_auth");
    await expect(client.apps.connections.open()).rejects.toThrow("not_allowed_token_type");
    await expect(client.conversations.history({ channel })).rejects.toMatchObject({
      data: { error: "missing_scope", needed: "channels:history" },
    });
  });

  test("channels that the bot is not in, or that are archived", async () => {
    const { slack, client } = await workspace();
    const open = slack.addChannel("open", { bot: false });
    const secret = slack.addChannel("secret", { kind: "private", bot: false });
    await expect(client.chat.postMessage({ channel: open.id, text: "t" })).rejects.toThrow("not_in_channel");
    await expect(client.conversations.join({ channel: secret.id })).rejects.toThrow("channel_not_found");
    await client.conversations.join({ channel: open.id });
    await client.chat.postMessage({ channel: open.id, text: "t" });
    slack.archive(open);
    await expect(client.chat.postMessage({ channel: open.id, text: "t" })).rejects.toThrow("is_archived");
  });

  test("people and groups", async () => {
    const { slack, client, ana } = await workspace();
    const outsider = slack.addPerson("oz", { kind: "outsider" });
    const usergroup = slack.addGroup("sre", [ana]).id;
    expect((await client.users.info({ user: outsider.id })).user?.team_id).not.toBe(slack.team.id);
    expect((await client.usergroups.users.list({ usergroup })).users).toEqual([ana.id]);
    expect((await client.users.conversations({ user: ana.id })).channels).toMatchObject([
      { name: "general" },
    ]);
    slack.deactivate(ana);
    expect((await client.users.info({ user: ana.id })).user?.deleted).toBe(true);
  });
});

describe("rate limits", () => {
  test("the fourth instant post in a channel gets a 429", async () => {
    const { slack, client, channel } = await workspace();
    const results = await Promise.allSettled(
      [1, 2, 3, 4].map(() => client.chat.postMessage({ channel, text: "t" })),
    );
    expect(results.filter(({ status }) => status === "rejected")).toMatchObject([
      { reason: { retryAfter: 1 } },
    ]);
    expect(slack.calls.map(({ outcome }) => outcome).sort()).toEqual(["ok", "ok", "ok", "ratelimited"]);
  });

  test("a channel regains one post a second, and a method's minute slides", () => {
    const limits = createRateLimits();
    const post = (atMs: number) => limits.take({ method: "post", perMinute: 300, channel: "C", atMs });
    expect([0, 0, 0, 999, 1000, 1000].map(post)).toEqual([0, 0, 0, 1, 0, 1]);
    const edit = (atMs: number) => limits.take({ method: "edit", perMinute: 2, atMs });
    expect([0, 30_000, 40_000, 60_000, 61_000].map(edit)).toEqual([0, 0, 20, 0, 29]);
  });

  test("on a faster clock, a client that keeps the pace passes and one that outruns it is refused", () => {
    const refused = (gapMs: number) => {
      const limits = createRateLimits(10);
      const post = (_, n: number) =>
        limits.take({ method: "post", perMinute: 300, channel: "C", atMs: n * gapMs });
      return Array.from({ length: 100 }, post).some(Boolean);
    };
    expect([100, 80].map(refused)).toEqual([false, true]);
  });
});

test("threads are paged, and metadata comes only when asked for", async () => {
  const { slack, client, ana, channel } = await workspace({ pageSize: 2 });
  const metadata = { event_type: "card", event_payload: {} };
  const { ts = "" } = await client.chat.postMessage({ channel, text: "root", metadata });
  const thread = await slack.waitForMessage("root");
  const first = await slack.as(ana).say("1", { thread });
  for (const text of ["2", "3", "4"]) await slack.as(ana).say(text, { thread });

  const range = { channel, ts, oldest: first.ts };
  const one = await client.conversations.replies(range);
  const two = await client.conversations.replies({
    ...range,
    cursor: one.response_metadata?.next_cursor,
    include_all_metadata: true,
  });
  expect([one, two].map((page) => page.messages?.map(({ text }) => text))).toEqual([
    ["root", "2", "3"],
    ["root", "4"],
  ]);
  expect([one, two].map((page) => page.messages?.[0]?.metadata)).toEqual([undefined, metadata]);
});

test("a file goes up, and comes down only with the token", async () => {
  const { slack, client, channel } = await workspace();
  await client.filesUploadV2({ channel_id: channel, filename: "report.md", file: Buffer.from("# Done") });
  const { file } = await client.files.info({ file: slack.log[0]?.files[0]?.id ?? "" });
  const get = (token: string) =>
    fetch(file?.url_private_download ?? "", { headers: { authorization: `Bearer ${token}` } });
  expect(await (await get(slack.botToken)).text()).toBe("# Done");
  const refused = await get("xoxb-wrong");
  expect([refused.status, await refused.text()]).toEqual([200, expect.stringContaining("Sign in")]);
});

describe("faults", () => {
  test.each([
    ["429", 0],
    ["500", 0],
    ["drop", 0],
    ["hang", 0],
    ["store-then-drop", 1],
    [{ error: "invalid_blocks" }, 0],
    [{ error: "internal_error", stored: true }, 1],
  ] as const)("%j fails one call and stores %i", async (fault, stored) => {
    const { slack, client, channel } = await workspace();
    slack.fail("chat.postMessage", fault, { when: ({ text }) => text === "doomed" });
    await client.chat.postMessage({ channel, text: "spared" });
    const impatient = clientOf(slack, slack.botToken, 1000);
    await expect(impatient.chat.postMessage({ channel, text: "doomed" })).rejects.toThrow();
    expect(slack.findMessages("doomed")).toHaveLength(stored);
    await client.chat.postMessage({ channel, text: "doomed" });
  });

  test.each([
    ["before", 0],
    ["after", 1],
  ] as const)("a call held %s storing has stored %i", async (stage, stored) => {
    const { slack, client, channel } = await workspace();
    const hold = slack.hold("chat.postMessage", stage);
    const posting = client.chat.postMessage({ channel, text: "t" });
    await hold.reached;
    expect(slack.log).toHaveLength(stored);
    hold.release();
    await posting;
    expect(slack.log).toHaveLength(1);
  });
});

test("a wait that times out prints what Slack shows", async () => {
  const { slack, ana } = await workspace();
  await slack.as(ana).say("anyone there?");
  await expect(slack.waitForMessage("yes", { timeoutMs: 1 })).rejects.toThrow(
    "#general\n  ana: anyone there?",
  );
});
