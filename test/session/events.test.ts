import { expect, test } from "vitest";
import { parseEvent } from "../../src/session/events.js";
import { fold } from "../../src/session/fold.js";
import { createState, MAIN } from "../../src/session/state.js";

test.each([MAIN, "sthr_1"])(
  "a call with an empty thread id is on the stream that carried it: %s",
  (stream) => {
    const state = createState(100);
    const call = { type: "agent.tool_use", id: "sevt_1", name: "bash", input: {}, session_thread_id: "" };
    fold(state, stream, parseEvent({ ...call, processed_at: "2026-01-01T00:00:00Z" }));
    expect(state.calls.get("sevt_1")?.thread).toBe(stream);
  },
);
