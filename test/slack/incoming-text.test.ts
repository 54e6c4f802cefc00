import { describe, expect, it } from "vitest";
import { decodeSlackText, mentionedUsers, messageText } from "../../src/slack/incoming-text.js";

const names = (id: string) => (id === "U1" ? "ana" : undefined);
const mrkdwn = (text: string) => ({ type: "mrkdwn", text });
const richText = (...elements: object[]) => ({
  type: "rich_text",
  elements: [{ type: "rich_text_section", elements }],
});

describe("decoding", () => {
  it.each([
    ["a &amp;&amp; b &amp;lt; &lt;@U1&gt;", "a && b &lt; <@U1>"],
    ["<@U1> <@U2> <@U3|ben> <#C1|ops> <#C2|>", "@ana @U2 @ben #ops #C2"],
    ["<!here> <!subteam^S1|@sre> <!subteam^S2> <!date^1^{date}|1 May>", "@here @sre @S2 1 May"],
    ["<http://main.py|main.py> <mailto:a@b.test|a@b.test>", "main.py a@b.test"],
    ["<https://a.test?x=1&amp;y=2> <https://a.test|a|b>", "https://a.test?x=1&y=2 a|b (https://a.test)"],
    [" “a” — :tada:\u00A0<nil> ", " “a” — :tada:\u00A0<nil> "],
  ])("%j", (text, decoded) => {
    expect(decodeSlackText(text, names)).toBe(decoded);
  });

  it("finds the people mentioned", () => {
    expect(mentionedUsers("<@U1> <@W2|ben> <@U1> &lt;@U3&gt; <#C1>")).toEqual(["U1", "W2"]);
  });
});

describe("a message's content", () => {
  it("reads an alert with no text", () => {
    const blocks = [
      { type: "header", text: { type: "plain_text", text: "Checkout is down" } },
      { type: "section", fields: [mrkdwn("*Rate* &gt; 5%"), mrkdwn("<@U1>")] },
      {
        type: "table",
        rows: [[{ type: "raw_text", text: "eu" }, richText({ type: "emoji", name: "fire" })]],
      },
      {
        type: "actions",
        elements: [
          { type: "button", text: { type: "plain_text", text: "Ack" } },
          { type: "button", text: { type: "plain_text", text: "Graph" }, url: "https://a.test/g" },
        ],
      },
    ];
    const attachments = [
      { fallback: "x", title: "500s", title_link: "https://a.test", fields: [{ title: "Count", value: 0 }] },
      { blocks: [{ type: "context", elements: [mrkdwn("since 09:00")] }] },
      { fallback: "Only a fallback" },
    ];
    expect(messageText({ text: "", bot_id: "B1", blocks, attachments }, names).split("\n")).toEqual([
      "Checkout is down",
      "*Rate* > 5%",
      "@ana",
      "eu | :fire:",
      "Graph (https://a.test/g)",
      "500s (https://a.test)",
      "Count: 0",
      "since 09:00",
      "Only a fallback",
    ]);
  });

  it("says nothing twice, and drops nothing that is new", () => {
    const section = (text: string) => ({ type: "section", text: mrkdwn(text) });
    expect(messageText({ text: "*hi*", blocks: [richText({ type: "text", text: "hi" })] })).toBe("*hi*");
    expect(messageText({ text: "Disk full", blocks: [section("*Disk full* on db1")] })).toBe(
      "*Disk full* on db1",
    );
    expect(messageText({ text: "500 on db1", blocks: [section("db1"), section("5")] })).toBe("500 on db1\n5");
    expect(
      messageText({ text: "Alert", bot_id: "B1", blocks: [richText({ type: "text", text: "db1" })] }),
    ).toBe("Alert\ndb1");
  });

  it("tolerates shapes that it does not know", () => {
    expect(messageText({ blocks: [null, { type: "new", title: "t" }], attachments: "x" })).toBe("t");
  });
});
