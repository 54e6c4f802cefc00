import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "yaml";
import { doctor } from "../../../src/cli/doctor.js";
import { applyFolder } from "../../cli/apply.js";
import { scenario } from "../../harness/scenario.js";

const page = readFileSync(new URL("../../../docs/example-pr-review.md", import.meta.url), "utf8");

/** Saves each block that has a file's name above it, applies them, and adds the page's credential. */
function followPage({ agents, folder }) {
  for (const [, name, content] of page.matchAll(/^`(\S+)`:\n\n```\w+\n(.*?)^```$/gms)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  applyFolder(agents, folder);

  const read = (name) => parse(readFileSync(join(folder, name), "utf8"));
  const { auth } = JSON.parse(/<<JSON\n(.*)\nJSON/.exec(page)[1]);
  const vault = agents.addVault({ ...read("vaults/github.yml"), credentials: [auth] });
  const lock = read("claude-lock.json");
  lock.resources["./vaults/github.yml"] = { kind: "vault", id: vault.id, hash: "0" };
  writeFileSync(join(folder, "claude-lock.json"), JSON.stringify(lock));
  return vault;
}

scenario(
  "the pull-request example passes doctor, and runs as its page says",
  { start: false },
  async (world) => {
    const { slack, people, ana, bob, folder, env, expect } = world;
    slack.addGroup("maintainers", [people.ana, people.bob]);
    const channel = slack.addChannel("reviews");
    const vault = followPage(world);

    const report = [];
    await doctor({ cwd: folder, env, print: (line) => report.push(line) });
    expect(report.join("\n")).toMatch(/\nAll is well\.$/);

    await world.start();
    const { session, card } = await world.run("review acme/shop pull 42", { channel });
    expect(session.params).toMatchObject({
      vault_ids: [vault.id],
      budget: { max_list_cost: { amount: "500" } },
    });

    const pull = { owner: "acme", repo: "shop", pullNumber: 42 };
    const reviewers = [session.subagent("Bug reviewer"), session.subagent("Security reviewer")];
    await Promise.all(
      reviewers.map(async (reviewer) => {
        const read = reviewer.asksMcp("github", "pull_request_read", { ...pull, method: "get_diff" });
        await expect(read.answer).resolves.toMatchObject({ result: "allow" });
        read.finish("+ const total = price * count");
        reviewer.reports("The total can overflow.");
      }),
    );
    const merge = session.asksMcp("github", "merge_pull_request", pull);
    await expect(merge.answer).resolves.toMatchObject({ result: "deny" });

    const post = session.asksMcp("github", "pull_request_review_write", { ...pull, event: "COMMENT" });
    const request = await slack.waitForMessage({ button: "Allow", thread: card });
    expect(request.text).toContain("pull_request_review_write");
    expect(request.notified).toEqual(["S0MAINTAINERS"]);
    await ana.click(request, "Allow");
    await ana.waitForPrivate();
    expect(post.stage).toBe("confirmation");
    await bob.click(request, "Allow");
    await expect(post.answer).resolves.toMatchObject({ result: "allow" });
  },
);
