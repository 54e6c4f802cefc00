import type { AddressInfo } from "node:net";
import { App, LogLevel } from "@slack/bolt";
import { WebClient } from "@slack/web-api";
import { onTestFinished } from "vitest";
import { type Slack, startSlack } from "../../../src/sandbox/slack/index.js";

// These tests provoke errors on purpose, and the SDKs would print each one.
const ignore = () => {};
const logger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  setLevel: ignore,
  setName: ignore,
  getLevel: () => LogLevel.ERROR,
};
const once = { retryConfig: { retries: 0 }, rejectRateLimitedCalls: true, logger };

export function clientOf(slack: Slack, token = slack.botToken, timeout = 0) {
  return new WebClient(token, { ...once, slackApiUrl: slack.apiUrl, timeout });
}

export async function workspace(options?: Parameters<typeof startSlack>[0]) {
  const slack = await startSlack(options);
  onTestFinished(() => slack.close());
  return { slack, client: clientOf(slack), ana: slack.addPerson("ana"), channel: slack.general.id };
}

export async function connectBolt(slack: Slack, transport: "socket" | "http") {
  const app = new App({
    token: slack.botToken,
    logger,
    clientOptions: { ...once, slackApiUrl: slack.apiUrl },
    ...(transport === "socket"
      ? { socketMode: true, appToken: slack.appToken }
      : { signingSecret: slack.signingSecret }),
  });
  if (transport === "socket") await app.start();
  else {
    const server = await app.start({ port: 0, host: "127.0.0.1" });
    slack.deliverTo(`http://127.0.0.1:${(server.address() as AddressInfo).port}/slack/events`);
  }
  onTestFinished(async () => void (await app.stop()));
  return app;
}

export const plain = (text: string) => ({ type: "plain_text" as const, text });
export const section = (text: string) => ({
  type: "section" as const,
  text: { type: "mrkdwn" as const, text },
});
export const buttons = (value: string, ...labels: string[]) => ({
  type: "actions" as const,
  elements: labels.map((label) => ({ type: "button" as const, action_id: label, text: plain(label), value })),
});
