import type { MessageBlock, UserEvent } from "../../session/events.js";
import { goalWithId } from "../../session/goals.js";
import type { SessionState } from "../../session/state.js";
import type { MessageCommand } from "./message.js";

/** What carries a message's content to the session. A goal takes only text, so its images go by their paths alone. */
export function eventOf(
  state: SessionState,
  { rubric, retryOf }: MessageCommand,
  content: MessageBlock[],
): UserEvent {
  const description = content.map((block) => (block.type === "text" ? block.text : "")).join("");
  const type = "user.define_outcome";
  if (rubric)
    return {
      type,
      description,
      rubric: { type: "text", content: rubric.text },
      max_iterations: rubric.attempts,
    };
  if (!retryOf) return { type: "user.message", content };
  const earlier = goalWithId(state, retryOf);
  if (!earlier?.rubric) throw new Error(`The session's history does not have the outcome ${retryOf} yet`);
  return { type, description, rubric: earlier.rubric, max_iterations: earlier.maxAttempts };
}
