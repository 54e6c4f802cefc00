import { LRUCache } from "lru-cache";
import { maySteer } from "../../operations/access.js";
import { endedReason } from "../../operations/change-run.js";
import { questionFor } from "../../operations/deciding/answer-by-reply.js";
import { missingRunReason, refuseIfBeforeLoss } from "../../operations/recovery/after-loss.js";
import type { InForce } from "../../operations/services.js";
import { startRun, threadClaim } from "../../operations/starting/start-run.js";
import { skipMessage, steerRun } from "../../operations/steering/steer.js";
import { takeOver } from "../../operations/steering/take-over.js";
import { hear } from "../../operations/waiting/hear.js";
import type { Snapshot } from "../../run/change.js";
import { isCrowded, mainSpeakerOf, type Utterance } from "../../run/messages/talk.js";
import { categoryOf } from "../../run/refusal.js";
import type { Run } from "../../run/run.js";
import { msOf, readMessages } from "../../slack/history.js";
import { tryToTell } from "../../slack/privately.js";
import type { Pointer } from "../../store/directory.js";
import { DAY_MS } from "../../store/keys.js";
import { createKeyedMutex } from "../../support/async.js";
import { Refusal } from "../../support/errors.js";
import { handBack } from "../../view/hand-back.js";
import { asideHint, strayFlagHint, TOO_LATE, UNHEARD } from "../../view/message-notices.js";
import { COMMAND, MESSAGE } from "../../view/refusals/refusals.js";
import { acceptedLine, DEFAULT_PROMPT, MESSAGE_FAILED } from "../../view/replies.js";
import { SHARING } from "../../view/sharing.js";
import { parseRunArguments, strayFlag } from "../commands/command-line.js";
import { chosenRun } from "../commands/named-run.js";
import { failureKind, type Intake, refusalIn } from "../context.js";
import { addresseeOf, keywordOf } from "./addressing.js";
import { followChange } from "./edits.js";
import { contentOf, type Incoming, type Offered, toIncoming, utteranceOf } from "./incoming.js";
import { loneVerbIn, takeAsVerb } from "./lone-verb.js";
import { replyContentOf, stopByWord } from "./reply-words.js";
import { askToLetIn, share, sharingIn } from "./sharing.js";
import { putAside, secondName, wasPutAside } from "./untaken.js";
import { asksWhichRun } from "./which-run.js";

/** Takes a message, from an event or from history. Throws if it could not, so that it is offered again. */
export type Listener = (channel: string, message: Offered) => Promise<void>;

/** A private word for the author of a message that was taken. */
type Hint = string | undefined;

export function createListener(inForce: InForce<Intake>): Listener {
  const { directory, people } = inForce();
  const oneAtATime = createKeyedMutex();
  const warned = new LRUCache<string, true>({ max: 1_000 });

  async function take(incoming: Incoming): Promise<void> {
    const intake = inForce();
    const { user, channel, thread_ts: threadTs, once, eventName, editedTs } = incoming;
    const say = (text: string): Promise<void> =>
      tryToTell(intake, { user, channel, threadTs }, handBack(text));
    try {
      const hint = await (editedTs ? routeChange : route)(intake, incoming);
      if (hint && (await directory.first(`${eventName}:hint`))) void say(hint);
    } catch (error) {
      const refusal = refusalIn(error);
      if (refusal) {
        if (!(await directory.first(eventName))) return;
        await Promise.all([directory.first(once), putAside(intake, once)]);
        return void say(refusal);
      }
      // Without the store we cannot tell a run's thread from any other, so only the obvious cases are told.
      const isForUs = incoming.addressed || incoming.parent_user_id === incoming.bot;
      if (isForUs && !incoming.bot_id && !editedTs && !warned.has(once))
        void say(MESSAGE_FAILED[failureKind(intake, error)]);
      warned.set(once, true);
      throw error;
    }
  }

  return async (channel, message) => {
    const incoming = toIncoming(channel, message, await people.identity());
    // In turn, so that two quick replies keep their order whatever their lookups take.
    const taking = incoming && oneAtATime(`${channel}:${incoming.threadTs}`, () => take(incoming));
    await Promise.all([hear(inForce(), channel, message), taking]);
  };
}

async function routeChange(intake: Intake, changed: Incoming): Promise<Hint> {
  const { ts, editedTs = ts, isDeleted, once } = changed;
  const fate = changed.bot_id ? undefined : await followChange(intake, changed);
  if (fate) return fate === "too-late" ? TOO_LATE[isDeleted ? "deletion" : "edit"] : undefined;
  // After a day, we may have forgotten that we took it.
  if (isDeleted || msOf(editedTs) - msOf(ts) >= DAY_MS) return;
  if (await wasPutAside(intake, once)) return route(intake, { ...changed, once: secondName(once) });
  // Mending a typo must not turn old talk into an instruction.
  return changed.addressed ? route(intake, changed) : undefined;
}

async function route(intake: Intake, incoming: Incoming): Promise<Hint> {
  const pointer = await pointerOf(intake, incoming);
  if ((!pointer && !incoming.addressed) || (await intake.directory.taken(incoming.once))) return;
  const snapshot = pointer && (await intake.store.read(pointer.run));
  const over = snapshot ? endedReason(snapshot.run) : pointer && (await missingRunReason(intake));
  const run = over ? undefined : snapshot?.run;
  const said = utteranceOf(incoming, pointer?.thread);

  if (incoming.bot_id) return fromApp(intake, incoming, run, said);
  if (snapshot && run) return reply(intake, incoming, snapshot, said);
  // The thread's run is about to come back.
  if (over && categoryOf(over.code) === "unavailable") throw new Refusal(MESSAGE.notSent(over));
  if (incoming.addressed) return start(intake, incoming, pointer);
  // People may go on talking in the thread of a run that is over. Each is told once.
  if (over && (await intake.directory.first(`over:${pointer?.run}:${incoming.user}`)))
    throw new Refusal(MESSAGE.runIsOver(over));
}

async function pointerOf(
  { directory, people, slack }: Intake,
  incoming: Incoming,
): Promise<Pointer | undefined> {
  const { channel, thread_ts: threadTs, parent_user_id: parent } = incoming;
  if (!threadTs) return undefined;
  // A broadcast or a file share does not say whose message it is under. Asked first, as a post ends in a pointer.
  const mayBeOurs = parent ? parent === incoming.bot : await directory.isPostingCard(channel);
  const pointer = await directory.pointer(channel, threadTs);
  if (pointer || !mayBeOurs) return pointer;
  // A card can be in Slack before its owner has recorded that. The card itself names its run.
  const [card] = await readMessages(slack, { channel, threadTs, limit: 1 }, {});
  const { run, thread } = card?.metadata?.event_payload ?? {};
  // Any app can copy our metadata, and another installation's cards have it too.
  return run && thread && card?.bot_id === (await people.identity()).bot_id ? { run, thread } : undefined;
}

/** What an app posts is only ever context, even if it posts as a person. */
async function fromApp(
  intake: Intake,
  incoming: Incoming,
  run: Run | undefined,
  said: Utterance,
): Promise<Hint> {
  if (run) await skipMessage(intake, run, said);
  if (!incoming.addressed || !incoming.user) return;
  if ((await intake.people.user(incoming.user)).kind !== "app") throw new Refusal(UNHEARD.throughApp);
}

/** For a DM whose author has been asked which run it is for. */
export function startAnyway(intake: Intake, incoming: Incoming): Promise<Hint> {
  return start(intake, { ...incoming, isNewRequest: true }, undefined);
}

async function start(intake: Intake, incoming: Incoming, previous: Pointer | undefined): Promise<Hint> {
  const { actor, channel, ts, editedTs, words, threadTs } = incoming;
  const verb = loneVerbIn(intake, incoming);
  if (verb && verb !== "stop") return takeAsVerb(intake, incoming, verb);
  if (keywordOf(words) === "stop") return stopRunHere(intake, incoming);
  if (sharingIn(incoming)) throw new Refusal(SHARING.noRun);
  if (!incoming.isNewRequest && keywordOf(words) !== "help" && (await asksWhichRun(intake, incoming))) return;
  const { files, quoted } = await contentOf(intake, incoming);
  const parsed = parseRunArguments(words, intake.people.knownName);
  if ("problem" in parsed) throw new Refusal(COMMAND.badFlag(parsed.problem));
  const hasTask = !!(parsed.prompt.trim() || parsed.runbook);
  const hasSubject = threadTs !== ts || files.length > 0 || !!quoted;
  if (keywordOf(parsed.prompt) === "help" || (!hasTask && !hasSubject))
    return takeAsVerb(intake, incoming, "help");

  const prompt = hasTask ? parsed.prompt : DEFAULT_PROMPT;
  const once = [incoming.once, threadClaim(channel, threadTs, previous?.run)];
  const request = { ...parsed, prompt, channel, ts, editedTs, threadTs, files, quoted, once };
  if (await startRun(intake, actor, request)) return flagHint(prompt);
  // Someone else started a run in this thread first, so the message is a reply to that one.
  return (await pointerOf(intake, incoming))?.run === previous?.run ? undefined : route(intake, incoming);
}

/** The word "stop" outside any thread is `/agent stop`. */
async function stopRunHere(intake: Intake, incoming: Incoming): Promise<Hint> {
  const { actor, channel, ts, threadTs, once } = incoming;
  if (threadTs !== ts) throw new Refusal(UNHEARD.nothingToStop);
  const { run } = (await chosenRun(intake, "stop", { actor, channel, value: "" })).snapshot;
  await stopByWord(intake, run, actor, utteranceOf(incoming));
  await intake.directory.first(once);
  return acceptedLine("stop", run);
}

async function reply(intake: Intake, incoming: Incoming, snapshot: Snapshot, said: Utterance): Promise<Hint> {
  const { user, actor, ts, words, once } = incoming;
  const { run } = snapshot;
  // Catching up offers old talk again. It stays talk, however it or the run has changed since.
  if (!incoming.addressed && (await intake.directory.taken(`${once}:talk`))) return;
  const speaker = mainSpeakerOf(run);
  const isMainSpeaker =
    !isCrowded(run, said.thread) && (speaker ? user === speaker : await maySteer(intake, run, user));
  const addressee = addresseeOf(incoming, isMainSpeaker);
  const isForAgent =
    addressee === "anyone"
      ? (await questionFor(intake, snapshot, user, said)) && (await maySteer(intake, run, user))
      : addressee === "agent";
  if (!isForAgent) {
    await skipMessage(intake, run, said, actor);
    await intake.directory.first(`${once}:talk`);
    const tell = isMainSpeaker && (await intake.directory.first(`aside:${run.id}:${user}`));
    return tell ? asideHint(incoming.bot) : undefined;
  }

  const sharing = sharingIn(incoming);
  const keyword = keywordOf(words);
  const isTakeover = keyword === "take-over" && user !== run.requester;
  if (sharing || isTakeover) await refuseIfBeforeLoss(intake, msOf(said.ts));
  if (sharing) return share(intake, run, incoming, sharing);
  if (isTakeover) return void (await takeOver(intake, run, actor, [once]));
  if (keyword === "stop") {
    await stopByWord(intake, run, actor, said);
    return void (await intake.directory.first(once));
  }

  const content = await replyContentOf(intake, incoming);
  await steerRun(intake, run, actor, { ...content, ts, said, once }).catch((error) =>
    askToLetIn(intake, run, incoming, said, error),
  );
  return flagHint(content.text);
}

function flagHint(text: string): Hint {
  const flag = strayFlag(text);
  return flag && strayFlagHint(flag);
}
