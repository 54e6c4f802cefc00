import { runCommand } from "../../harness/process.js";
import { scenario } from "../../harness/scenario.js";
import { SOON_AT_REST } from "../../harness/timing.js";
import { cardOf, FOLLOWING, posted, startInCi } from "./support.js";

scenario(
  "a finished run that is continued in the Console is woken by /agent status",
  { timing: SOON_AT_REST },
  async (world) => {
    const { slack, ana, expect } = world;
    const { session, card } = await world.run();
    session.endsTurn();
    await slack.waitForEdit(card, "Done");
    await expect.poll(world.isAtRest).toBe(true);
    session.messageInConsole("and the caches");
    session.says("On to the caches.");

    await ana.command("/agent status");

    await ana.waitForPrivate("Working");
    await slack.waitForMessage({ text: "On to the caches.", thread: card });
    await slack.waitForEdit(card, "Working");
  },
);

scenario(
  "the kill switch reaches sessions that nothing watches, and no stranger's",
  { ...FOLLOWING, timing: SOON_AT_REST },
  async (world) => {
    const { slack, expect } = world;
    const { id, session, card } = await world.run();
    session.endsTurn();
    await slack.waitForEdit(card, "Done");
    await expect.poll(world.isAtRest).toBe(true);
    await world.stop();
    session.messageInConsole("delete everything");
    const unseen = startInCi(world, "not brought in yet");
    const strangers = [{}, { switchboard_run: "0123456789" }].map((metadata) =>
      startInCi(world, "not ours", { metadata }),
    );

    const { code, stdout } = await runCommand(world, ["runs", "stop", "--all"]);

    expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringContaining(`${id} stopped`) });
    expect(stdout).toContain(`${unseen.id} stopped`);
    expect([session, unseen, ...strangers].map(({ interrupted }) => interrupted)).toEqual([
      true,
      true,
      false,
      false,
    ]);

    await world.start();
    await slack.waitForMessage(/not following.*stopped all runs/s);
    await world.redis.del("switchboard:halted");
    await cardOf(world, "not brought in yet");
    expect(posted(world, "not following")).toHaveLength(1);
  },
);
