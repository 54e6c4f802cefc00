import { threadStatus } from "../session/progress.js";
import type { SessionState } from "../session/state.js";
import type { Run } from "./run.js";

/** A session has 25 slots for subagents, and an idle one keeps its slot until it is archived. */
const MOST_BEFORE_SHORT = 19;

export function areSlotsShort(state: SessionState, { subagents }: Run): boolean {
  const holders = state.subagents.filter(
    ({ id }) => !subagents[id]?.archived && threadStatus(state, id)?.status !== "terminated",
  );
  return holders.length > MOST_BEFORE_SHORT;
}
