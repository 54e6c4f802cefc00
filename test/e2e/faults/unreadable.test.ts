import { key } from "../../../src/store/keys.js";
import { runCommand } from "../../harness/process.js";
import { scenario } from "../../harness/scenario.js";

scenario("a record that does not parse stops its own run, and no other", async (world) => {
  const { slack, redis, ana, expect } = world;
  const [broken, other] = [await world.run("first"), await world.run("second")];
  broken.session.asks("bash", { command: "rm a.log" });
  const call = other.session.asks("bash", { command: "rm b.log" });
  const stale = await slack.waitForMessage({ button: "Allow", thread: broken.card });
  const request = await slack.waitForMessage({ button: "Allow", thread: other.card });

  await world.stop();
  await redis.hset(
    key.run(broken.id, "inbox"),
    "x",
    JSON.stringify({ type: "raise", id: "x", at: "secret" }),
  );
  const listed = await runCommand(world, ["runs", "list"]);
  expect(listed.stdout).toMatch(
    new RegExp(`run ${broken.id} cannot be read \\(inbox.at: .*${other.id}`, "s"),
  );
  const { code, stderr } = await runCommand(world, ["runs", "stop", broken.id]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/cannot be read.*A worker stops it[^\n]*\n$/s)]);
  slack.fail("chat.postMessage", "500", { when: ({ text }) => String(text).includes("cannot read") });
  await world.start();

  await slack.waitForMessage({ text: /cannot read what it stored/, thread: broken.card });
  expect(broken.session.accepted("user.interrupt")).toHaveLength(1);
  await ana.click(stale, "Allow");
  await ana.waitForPrivate(/cannot read what it stored/);
  expect(await redis.hexists(key.run(broken.id, "inbox"), "x")).toBe(1);
  expect(world.logs.join("")).not.toContain("secret");

  await ana.click(request, "Allow");
  await expect(call.answer).resolves.toMatchObject({ result: "allow" });
  expect(other.session.accepted("user.interrupt")).toEqual([]);
});
