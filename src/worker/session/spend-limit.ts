import type { APIError } from "@anthropic-ai/sdk";
import { explain } from "../../agents/errors.js";
import type { Snapshot } from "../../run/change.js";
import { isControl, isUnsent } from "../../run/inbox.js";
import { sleep } from "../../support/async.js";
import { spendLimitNote } from "../../view/notes.js";
import { type Loop, noteFailureOnce, type Owner } from "../runtime/context.js";

/** A spend limit at Anthropic can last for weeks, so what a run cannot give up waits here instead of retrying. */
export interface SpendLimit {
  /** Tells the thread. Resolves when something new is asked of the run, or after a wait that grows to an hour. */
  waitOut(error: APIError): Promise<void>;
  loop: Loop;
}

interface Pause {
  asked: string[];
  interrupt: AbortController;
  ended: Promise<void>;
}

/** The ids of the decisions, messages and controls that have yet to reach the session. */
function askedOf({ calls, inbox }: Snapshot): string[] {
  const decided = [...calls.values()].filter(({ stage }) => stage.kind === "decided");
  return [...decided, ...inbox.filter((each) => isUnsent(each) || isControl(each))].map(({ id }) => id);
}

export function createSpendLimit(owner: Owner): SpendLimit {
  const { cache, loops, signal, timing } = owner;
  let pause: Pause | undefined;
  let pauses = 0;

  function begin(error: APIError): Pause {
    const asked = askedOf(cache.snapshot);
    // Whoever asks for something gets an answer. Otherwise it is said once a month, which is how long limits last.
    const occasion = asked.at(-1) ?? new Date().toISOString().slice(0, 7);
    loops.spawn(() => noteFailureOnce(owner, `spend-limit:${occasion}`, spendLimitNote(explain(error))));

    const interrupt = new AbortController();
    const waitMs = Math.min(timing.lookInMs, timing.minuteMs * 2 ** pauses++);
    const end = (): void => {
      pause = undefined;
    };
    return {
      asked,
      interrupt,
      ended: sleep(waitMs, AbortSignal.any([signal, interrupt.signal])).then(end, end),
    };
  }

  return {
    waitOut(error) {
      pause ??= begin(error);
      return pause.ended;
    },
    async loop() {
      if (pause && askedOf(cache.snapshot).some((id) => !pause?.asked.includes(id))) pause.interrupt.abort();
      return undefined;
    },
  };
}
