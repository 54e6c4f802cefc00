import type { Kind, Scope } from "./kind.js";
import { occurrences, type Run, startRun } from "./run.js";

/** The rest of a script, which goes on after its fault has been counted. */
type Aftermath = () => Promise<void>;

/** A fault that ruins a run, or needs one in a certain state, has one to itself. */
function onOwnRun(
  name: string,
  owner: string,
  play: (run: Run, scope: Scope) => Promise<Aftermath | undefined>,
): Kind {
  return {
    name,
    setAside: true,
    async strike(scope) {
      const run = await startRun(scope.stage, owner);
      await run.answers();
      const aftermath = await play(run, scope);
      if (aftermath) scope.stage.play(owner, aftermath);
    },
  };
}

/** Nobody can see the run any more, which the app finds out when it next posts. */
function outOfReach(run: Run): void {
  const { slack } = run.stage.world;
  run.session.says("Nobody will read this.");
  run.expect("the interrupt", () => run.session.accepted("user.interrupt").length);
  run.expect("the DM to the requester", () => {
    const dms = slack.findMessages().filter(({ channel }) => channel === `D0${run.name.toUpperCase()}`);
    return occurrences(dms, "I can no longer post in");
  });
}

/** Slack turns down every post of one answer for which `applies`. Gives the answer once that has happened. */
async function refuseAnswer(run: Run, error: string, applies: (args: Record<string, unknown>) => unknown) {
  const { stage, session } = run;
  const { slack } = stage.world;
  const answer = stage.mark("refused");
  const when = (args: Record<string, unknown>) => !!applies(args) && JSON.stringify(args).includes(answer);
  for (const method of ["chat.postMessage", "chat.update"])
    slack.fail(method, { error }, { when, times: Infinity });
  session.says(answer);
  await run.reach(`a try at posting ${answer}`, () => Number(slack.calls.some(({ args }) => when(args))));
  return answer;
}

async function finish(run: Run): Promise<void> {
  await run.answers();
  run.session.endsTurn();
  run.endsAs("✅ Done");
}

export const SET_ASIDE: Kind[] = [
  onOwnRun("a session is archived", "archie", async (run, { due }) => {
    await due();
    run.session.archive();
    run.endsAs("The session has been archived.");
  }),

  onOwnRun("a session is deleted", "della", async (run, { due }) => {
    await due();
    run.session.delete();
    run.endsAs("The session has been deleted.");
  }),

  onOwnRun("a channel is archived", "chan", async (run, { stage, due }) => {
    await due();
    stage.world.slack.archive(run.channel);
    outOfReach(run);
  }),

  onOwnRun("the bot is removed from a channel", "remy", async (run, { stage, due }) => {
    await due();
    stage.world.slack.removeFrom(run.channel, stage.world.slack.bot);
    outOfReach(run);
  }),

  onOwnRun("a message of ours is deleted", "mo", async (run, { stage, due }) => {
    const tool = stage.mark("tool");
    const call = run.session.asksMcp("ops", tool);
    const button = run.request(call, tool, "Allowed");
    const { message } = await stage.until(button);
    await due();
    stage.world.slack.deleteMessage(message);
    run.receives(call, "user.tool_confirmation", "allow");
    return async () => {
      await run.person.click(button, "Allow", () => call.stage !== "confirmation");
      call.finish();
      await finish(run);
    };
  }),

  onOwnRun("Slack refuses a message as blocks", "bo", async (run, { due }) => {
    await due();
    const answer = await refuseAnswer(run, "invalid_blocks", ({ blocks }) => blocks?.length);
    return () => run.shows(answer).then(() => finish(run));
  }),

  onOwnRun("Slack refuses a message outright", "otto", async (run, { due }) => {
    await due();
    await refuseAnswer(run, "message_rejected", () => true);
    return () => finish(run);
  }),

  {
    ...onOwnRun("a reply is typed while all are down", "dawn", async (run, { stage, fleet, due }) => {
      run.session.endsTurn();
      await due();
      const arrives = await fleet.replace(fleet.members, "SIGTERM", () =>
        stage.world.slack.waitForSockets(0).then(() => run.types()),
      );
      return async () => {
        await arrives?.();
        await finish(run);
      };
    }),
    halts: ["slack", "worker"],
    slow: true,
  },
];
