import { describe, expect, it } from "vitest";
import { decodeSlackText, mentionedUsers } from "../../src/slack/reading/incoming-text.js";

const names = (id: string) => (id === "U1" ? "ana" : undefined);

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
