import { expect, test } from "vitest";
import { validateBlocks, validateView } from "../../../src/sandbox/slack/content/validate.js";
import { connectBolt, plain, workspace } from "./setup.js";

const point = (label: string, value = 1) => ({ label, value });
const chart = (body: object) => ({ type: "data_visualization", title: "Errors", chart: body });
const pie = (...segments: object[]) => chart({ type: "pie", segments });
const series = (name: string, ...labels: string[]) => ({ name, data: labels.map((label) => point(label)) });
const bars = (...all: object[]) =>
  chart({ type: "bar", series: all, axis_config: { categories: ["a", "b"] } });
const feedback = {
  type: "context_actions",
  elements: [
    {
      type: "feedback_buttons",
      action_id: "rate",
      positive_button: { text: plain("Good"), value: "up" },
      negative_button: { text: plain("Bad"), value: "down" },
    },
  ],
};

test.each([
  ["an empty slice", [pie(point("a", 0))]],
  ["a long label", [pie(point("x".repeat(21)))]],
  ["a missing point", [bars(series("s", "a"))]],
  ["a point outside the categories", [bars(series("s", "a", "c"))]],
  ["two series of one name", [bars(series("s", "a", "b"), series("s", "a", "b"))]],
  ["three charts", [pie(point("a")), pie(point("a")), pie(point("a"))]],
])("a message with %s is refused", (_, blocks) => {
  expect(() => validateBlocks(blocks)).toThrow("invalid_blocks");
});

test("charts and feedback buttons are for messages, where a press carries the chosen value", async () => {
  const blocks = [pie(point("a", 2)), bars(series("s", "b", "a")), feedback];
  for (const block of blocks)
    expect(() => validateView({ type: "home", blocks: [block] }, "home")).toThrow("invalid_arguments");

  const { slack, client, ana, channel } = await workspace();
  const presses: unknown[] = [];
  (await connectBolt(slack, "http")).action("rate", async ({ ack, action }) => {
    presses.push(action);
    await ack();
  });
  await client.chat.postMessage({ channel, text: "Errors", blocks });
  expect(slack.log[0].text).toBe("Errors\na 2\nErrors\ns: b 1, a 1");
  await slack.as(ana).click(slack.log[0], "Bad");
  expect(presses).toMatchObject([{ type: "feedback_buttons", value: "down" }]);
});

test("a person's reaction reaches an app that has the scope, and the app can add the same one", async () => {
  const { slack, client, ana, channel } = await workspace();
  const message = await slack.as(ana).say("Disk full");
  const told = () => slack.events.map(({ payload }) => payload.event).slice(1);
  await slack.as(ana).react(message, "eyes");
  await client.reactions.add({ channel, timestamp: message.ts, name: "eyes" });
  expect(message.reactions).toEqual([{ name: "eyes", users: [ana.id, slack.bot.id] }]);
  await slack.as(ana).unreact(message, "eyes");
  slack.settings.scopes = ["chat:write"];
  await slack.as(ana).react(message, "fire");
  expect(told()).toMatchObject([
    { type: "reaction_added", user: ana.id, reaction: "eyes", item: { channel, ts: message.ts } },
    { type: "reaction_removed", reaction: "eyes" },
  ]);
});

test("a ts follows Slack's clock", async () => {
  const { slack, ana } = await workspace({ clockSkewMs: -3_600_000 });
  const { ts } = await slack.as(ana).say("Hello");
  expect(Math.round((Date.now() / 1000 - Number(ts)) / 3600)).toBe(1);
});
