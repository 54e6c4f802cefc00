import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startApp } from "../../app/app.js";
import { fixedConfig } from "../../app/config-in-force.js";
import { startDemoPage } from "../../sandbox/demo/server.js";
import { ALERT } from "../../sandbox/demo/team/lines.js";
import { startSlack } from "../../sandbox/slack/index.js";
import { createClosers } from "../../support/closers.js";
import { OperatorError } from "../../support/errors.js";
import { createLogger } from "../../support/log.js";
import { TIMING } from "../../support/timing.js";
import { liveTeam, scriptedTeam } from "./teams.js";

export interface RunningDemo {
  url: string;
  about: string;
  close(): Promise<void>;
}

/** The real app, with a Redis of its own, between a local Slack and a team. Nothing of it outlasts `close`. */
export async function startDemo({ live, port }: { live?: boolean; port?: number }): Promise<RunningDemo> {
  const log = createLogger("error");
  const closers = createClosers(log);
  try {
    const folder = await mkdtemp(join(tmpdir(), "switchboard-demo-"));
    closers.add(() => rm(folder, { recursive: true, force: true }));
    const slack = await startSlack();
    closers.add(slack.close);
    const people = [
      // The visitor starts as Ana, so her schedules go by the visitor's own clock.
      slack.addPerson("ana", { timezone: Intl.DateTimeFormat().resolvedOptions().timeZone }),
      slack.addPerson("ben", { timezone: "Asia/Tokyo" }),
    ];
    const channel = slack.addChannel("incident");

    const approvers = people.map(({ id }) => id);
    const alerts = { channel: channel.id, from: "B0MONITOR" };
    const team = await (live ? liveTeam : scriptedTeam)({ approvers, alerts, folder, closers });
    const env = {
      ...team.settings.env,
      slackBotToken: slack.botToken,
      slackAppToken: slack.appToken,
      slackApiUrl: slack.apiUrl,
      noProxy: ["127.0.0.1", team.settings.env.noProxy].filter(Boolean).join(),
      redisUrl: undefined,
      dataDir: folder,
      host: "127.0.0.1",
      port: 0,
    };
    // A visitor would not sit through a minute between looks at a pull request.
    const timing = live ? TIMING : { ...TIMING, watchMs: 3_000 };
    const app = await startApp({ inForce: fixedConfig({ ...team.settings, env }), log, timing });
    closers.add(app.close);

    if (!live) await slack.as(slack.addPerson("monitor", { kind: "bot" })).alert(ALERT, { channel });
    const stage = { slack, people, channel, scripted: !live, suggestions: team.suggestions, port };
    const page = await startDemoPage(stage).catch((cause) => {
      if (cause.syscall !== "listen") throw cause;
      const message = `Port ${port} cannot be used (${cause.code}). Choose another with --port.`;
      throw new OperatorError("port_unusable", message, { cause });
    });
    closers.add(page.close);
    return { url: page.url, about: team.about, close: closers.close };
  } catch (error) {
    await closers.close();
    throw error;
  }
}
