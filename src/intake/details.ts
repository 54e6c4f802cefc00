import type { ModalView } from "@slack/types";
import { explain, isRefusal } from "../agents/errors.js";
import { listEvents } from "../agents/follow.js";
import { channelPolicy } from "../policy/channel.js";
import { ruleLists } from "../policy/rules.js";
import { PRIORITY } from "../run/delivery.js";
import { fold } from "../session/fold.js";
import { createState } from "../session/state.js";
import { safe } from "../view/blocks.js";
import { detailsForm, noticeForm } from "../view/forms.js";
import { authoriseAmong } from "./access.js";
import type { Handler } from "./interactions.js";

/** Inputs and results are read from the session when asked for, so that Redis need not hold them. */
export const openDetails: Handler = async (intake, { user, ref, snapshot: { run } }) => {
  const { config, agents, log } = intake;
  const ofRules = ruleLists(config, run).flatMap((rules) => rules.flatMap(({ approvers = [] }) => approvers));
  const readers = new Set(["requester", ...channelPolicy(config, run.channel).approvers, ...ofRules]);
  await authoriseAmong(intake, run, user, [...readers], "see the details");

  async function fill(): Promise<ModalView> {
    try {
      const state = createState(run.budgetCents);
      const events = await listEvents(
        agents,
        { session: run.session ?? "", thread: ref.id },
        { priority: PRIORITY.request },
      );
      for (const event of events) fold(state, ref.id, event);
      return detailsForm(state, ref.id, Number(ref.extra));
    } catch (err) {
      log.warn({ err, run: run.id }, "could not read details");
      return noticeForm(
        "Details",
        isRefusal(err) ? safe(explain(err), 500) : "Anthropic did not answer. Close this and try again.",
      );
    }
  }
  return { form: noticeForm("Details", "Loading…"), fill };
};
