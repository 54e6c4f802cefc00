import { setTimeout as sleep } from "node:timers/promises";
import Anthropic from "@anthropic-ai/sdk";
import { WebClient } from "@slack/web-api";
import { key } from "../../src/store/keys.js";
import { type Case, type Figure, percentile, timed } from "../rig.js";

const REPORTS = 100;
const REPORT_CHARS = 27_000;
const BYSTANDERS = 4;
const ROUNDS = 10;
/** With four channels in turn, each has been quiet for over a second when it is next used. */
const GAP_MS = 100;

function report(number: number): string {
  const finding = (at: number) =>
    [
      `## Finding ${number}.${at}`,
      `The **pool** of \`api-${at}\` ran dry, as [the log](https://example.com/${at}) shows. ` +
        "Requests queued behind it until the balancer took the host out, and the others followed. ".repeat(3),
      "- Raise the *limit*\n- Add an alert\n- Retry with jitter",
      at % 10 === 0
        ? "| host | errors |\n|---|--:|\n| eu-1 | 412 |\n| eu-2 | 7 |"
        : "```\npool.size = 20\n```",
    ].join("\n\n");
  return Array.from({ length: 100 }, (_, at) => finding(at))
    .join("\n\n")
    .slice(0, REPORT_CHARS);
}

/** Each gets past the parser's own guards, and then takes it seconds. */
const COSTLY = [
  `${"[".repeat(590)}${"a ".repeat(12_900)}${"]".repeat(590)}`,
  `[^a]: ${"- ".repeat(3_500)}x`,
  `${"*a ".repeat(590)}${"b ".repeat(11_700)}${" a*".repeat(590)}`,
];

function beside(name: string, write: (number: number) => string): Case {
  return async ({ runs, slack, agents, ana, lead, redis, probe }) => {
    const [busy, ...bystanders] = await runs(1 + BYSTANDERS);
    const web = new WebClient(slack.botToken, { slackApiUrl: slack.apiUrl });
    const api = new Anthropic({ apiKey: agents.apiKey, baseURL: agents.url });
    const spare = bystanders.map((_, index) => slack.addChannel(`spare${index}`).id);
    const ms: Record<string, number[]> = { answer: [], click: [], post: [], api: [] };
    const sample = async (kind: string, act: () => Promise<unknown>) => {
      ms[kind].push(await timed(act));
      await sleep(GAP_MS);
    };
    const epochs = async () => {
      const each = await Promise.all(
        [busy, ...bystanders].map(({ id }) => redis.hget(key.run(id, "run"), "epoch")),
      );
      return each.reduce((sum, epoch) => sum + Number(epoch), 0);
    };

    let missedAcks = 0;
    const epochsBefore = await epochs();
    await probe();
    for (let number = 0; number < REPORTS; number++) busy.session.says(write(number));
    for (let round = 0; round < ROUNDS; round++) {
      for (const [index, { session, card }] of bystanders.entries()) {
        const text = `answer ${round} ${index}.`;
        await sample("answer", () => {
          session.says(text);
          return slack.waitForMessage({ text, thread: card });
        });
        await sample("post", () => web.chat.postMessage({ channel: spare[index], text: "floor" }));
      }
      for (const [index, { session, card }] of bystanders.entries()) {
        const command = `echo ${round} ${index}.`;
        const call = session.asks("bash", { command });
        const request = await slack.waitForMessage({ text: command, button: "Allow", thread: card });
        await sample("api", () => api.beta.agents.retrieve(lead.id));
        // Slack's own lookups are cached for a minute, and this case is about a cached approver.
        await ana.command("/agent list").catch(() => missedAcks++);
        await sample("click", () =>
          Promise.all([ana.click(request, "Allow").catch(() => missedAcks++), call.answer]),
        );
        call.finish("ok");
      }
    }

    const p95 = (what: string, samples: number[], bare: number[]): Figure => {
      const floor = percentile(bare, 0.95);
      return {
        name: `${name}: ${what}, p95`,
        value: percentile(samples, 0.95),
        unit: "ms",
        floor,
        target: floor * 2,
      };
    };
    const none = (what: string, value: number): Figure => ({
      name: `${name}: ${what}`,
      value,
      unit: "",
      target: 0,
    });
    return [
      p95("answer → Slack", ms.answer, ms.post),
      p95("click → API", ms.click, ms.api),
      { name: `${name}: longest event-loop lag`, value: (await probe()).lagMaxMs, unit: "ms", target: 100 },
      none("missed acks", missedAcks),
      none("changes of owner", (await epochs()) - epochsBefore),
      none("backlog not moving", Number(slack.thread(busy.card).length < 2)),
    ];
  };
}

export const besideReports = beside("Beside 100 reports", report);
export const besideCostlyMarkdown = beside(
  "Beside 100 costly texts",
  (number) => COSTLY[number % COSTLY.length],
);
