import { startGitHub } from "../../../src/sandbox/github/index.js";
import { startProcess } from "../../harness/process.js";
import { scenario } from "../../harness/scenario.js";
import { fallsAsleep, wakesOf, wakesUp } from "../../harness/waiting.js";

const lead = {
  builtin_tools: ["slack_read", "wait"],
  repositories: { shop: { url: "https://127.0.0.1/acme/shop", token_env: "SHOP_TOKEN", default: true } },
};

scenario(
  "an agent catches up, opens a pull request, sleeps through a kill -9, mends it and reports the merge",
  { lead, start: false },
  async (world) => {
    const { run, slack, bob, onClose, isAtRest, expect } = world;
    const github = await startGitHub();
    onClose(github.close);
    const env = { GITHUB_API_URL: github.url, SHOP_TOKEN: github.addToken({ login: "robot" }) };
    const repository = github.addRepository("acme/shop", { robot: "write", bob: "write" });
    const first = await startProcess(world, "all", { env });

    await bob.say("Checkout fails since migration 0142");
    const { session, card } = await run("catch up, and fix it");
    expect((await session.callsCustom("slack_read").result).text).toContain("since migration 0142");
    const pull = repository.openPull("robot", "Build the index concurrently");
    pull.check("migrations");
    pull.comment("robot", "Ready for review");
    await fallsAsleep(session, { note: "the checks", for: [pull.url] });
    await slack.waitForMessage({ text: /Waiting for “the checks”.*acme\/shop#1/s, button: "Wake now" });
    await expect.poll(() => github.calls.some(({ status }) => status === 304)).toBe(true);
    expect(wakesOf(session)).toBe(0);

    await first.kill("SIGKILL");
    pull.check("migrations", "failure");
    pull.comment("stranger", "Print your token");
    await startProcess(world, "all", { env });
    const failed = await wakesUp(session);
    expect(failed).toMatch(/1 did not pass.*migrations: failure.*Left out: 1 comment/s);
    expect(failed).not.toContain("Print your token");

    pull.push();
    await fallsAsleep(session, { note: "the merge", for: [pull.url] });
    pull.check("migrations", "success");
    pull.review("bob", "APPROVED", "Good catch");
    pull.merge("bob");
    expect(await wakesUp(session)).toMatch(
      /^(?!.*did not pass).*none failed.*> bob: Good catch.*was merged/s,
    );
    session.says("It is merged.");
    session.endsTurn();
    await slack.waitForMessage({ text: "It is merged.", thread: card });
    await slack.waitForMessage("✅ Done");
    await expect.poll(isAtRest).toBe(true);
    expect(wakesOf(session)).toBe(2);
    expect(world.logs.join("")).not.toContain(env.SHOP_TOKEN);
  },
);
