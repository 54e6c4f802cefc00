import type { Person } from "../../../src/sandbox/slack/index.js";
import { scenario } from "../../harness/scenario.js";
import { githubAgent } from "./support.js";

const options = {
  agent: githubAgent("https://github.invalid/mcp"),
  lead: { connections: ["github"] },
  env: { SWITCHBOARD_PUBLIC_URL: "https://switchboard.invalid/app/" },
};

scenario(
  "a link's page keeps a name as text, and its code cannot be guessed at length",
  options,
  async (world) => {
    const { slack, app, redis, expect } = world;
    const eve = slack.as(slack.addPerson("<b>eve</b>", { id: "U0EVE", realName: "<b>eve</b>" }));
    slack.addTo(slack.general, slack.people.get("U0EVE") as Person);
    await eve.command("/agent connect jira");
    await eve.waitForPrivate("/agent connect github");
    await eve.command("/agent connect");
    const { blocks } = await eve.form("It shows a code");
    const path = /https:\/\/switchboard\.invalid(\/app\/connect\/[\w-]+)/.exec(JSON.stringify(blocks))?.[1];
    const open = (method = "GET", cookie = "") =>
      fetch(`http://127.0.0.1:${app?.port}${path}`, { method, headers: { cookie }, redirect: "manual" });

    const response = await open();
    const html = await response.text();
    const cookie = response.headers.get("set-cookie") ?? "";
    expect(cookie).toMatch(/^__Host-.*; Path=\/; HttpOnly; Secure; SameSite=Lax$/);
    expect(html).toContain("&lt;b&gt;eve");
    expect(html).not.toContain("<b>");

    for (let tries = 0; tries < 5; tries++) await eve.submit({ Code: "none" });
    const { errors } = await eve.submit({ Code: /<code>(.*)<\/code>/.exec(html)?.[1] ?? "" });
    expect(errors.Code).toContain("too many tries");
    expect(await (await open("POST", cookie)).text()).toContain("Slack has not had this code yet");

    const [key = ""] = await redis.keys("switchboard:link:*");
    expect(await redis.pttl(key)).toBeGreaterThan(0);
    await redis.del(key);
    expect((await open("GET", cookie)).status).toBe(410);
  },
);
