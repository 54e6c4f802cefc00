import { setTimeout as sleep } from "node:timers/promises";
import Anthropic from "@anthropic-ai/sdk";
import { WebClient } from "@slack/web-api";
import { key } from "../../src/store/keys.js";
import { type Case, type Figure, percentile, timed, until } from "../rig.js";

const ALERTS = 500;
const STORM_MS = 60_000;
/** Every title comes ten times, so the cap turns most away, and those that get a run repeat. */
const TITLES = 50;
const MAX_PER_HOUR = 10;
const GAP_MS = 1_200;

export const alertStorm: Case = async (rig) => {
  const { slack, agents, ana, lead, redis } = rig;
  const channel = slack.addChannel("alerts");
  const webhook = slack.webhookUrl(slack.addPerson("pager", { kind: "bot" }), channel);
  const pages = { from: "B0PAGER", prompt: "Triage this alert.", max_per_hour: MAX_PER_HOUR };
  rig.configure({ channels: { [channel.id]: { approvers: ["U0BOB"], triggers: { pages } } } });
  await rig.process.kill("SIGTERM");
  await rig.standby();

  const [{ session, card }] = await rig.runs(1);
  agents.onSession((triage) => {
    if (triage === session) return;
    triage.says("Nothing to do.");
    triage.endsTurn();
  });

  let isStormy = true;
  async function storm(): Promise<void> {
    const fire = async (number: number) => {
      await sleep((number * STORM_MS) / ALERTS);
      const title = `[FIRING:${Math.ceil((number + 1) / TITLES)}] Host ${number % TITLES} is down`;
      await fetch(webhook, { method: "POST", body: JSON.stringify({ attachments: [{ title }] }) });
    };
    await Promise.all(Array.from({ length: ALERTS }, (_, number) => fire(number)));
    isStormy = false;
  }

  const web = new WebClient(slack.botToken, { slackApiUrl: slack.apiUrl });
  const api = new Anthropic({ apiKey: agents.apiKey, baseURL: agents.url });
  const spare = slack.addChannel("spare").id;
  const ms: Record<string, number[]> = { answer: [], click: [], post: [], api: [] };
  async function work(): Promise<void> {
    for (let round = 0; isStormy; round++) {
      const [text, command] = [`answer ${round}.`, `echo ${round}.`];
      // A channel takes one post a second, which is not what is measured here.
      await sleep(GAP_MS * 2);
      ms.post.push(await timed(() => web.chat.postMessage({ channel: spare, text: "floor" })));
      const shown = slack.waitForMessage({ text, thread: card });
      ms.answer.push(await timed(() => Promise.all([session.says(text), shown])));
      await sleep(GAP_MS);
      const call = session.asks("bash", { command });
      const request = await slack.waitForMessage({ text: command, button: "Allow", thread: card });
      ms.api.push(await timed(() => api.beta.agents.retrieve(lead.id)));
      // Slack's own lookups are cached for a minute, and this case is about a cached approver.
      await ana.command("/agent list");
      ms.click.push(await timed(() => Promise.all([ana.click(request, "Allow"), call.answer])));
      call.finish("ok");
    }
  }

  await Promise.all([storm(), work()]);
  await until(async () => (await redis.keys(key.once("alert:*"))).length === ALERTS);
  const count = (what: string, value: number, wanted: number): Figure => ({
    name: `500 alerts: ${what} other than ${wanted}`,
    value: Math.abs(value - wanted),
    unit: "",
    target: 0,
  });
  const p95 = (what: string, samples: number[], bare: number[]): Figure => {
    const floor = percentile(bare, 0.95);
    const value = percentile(samples, 0.95);
    return { name: `Beside 500 alerts: ${what}, p95`, value, unit: "ms", floor, target: floor * 2 };
  };
  return [
    count("runs", agents.sessions.length - 1, MAX_PER_HOUR),
    count("notices of the cap", slack.findMessages("which is its limit").length, 1),
    p95("answer → Slack", ms.answer, ms.post),
    p95("click → API", ms.click, ms.api),
    rig.rateLimited("500 alerts"),
  ];
};
