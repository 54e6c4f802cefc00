import { expect, it } from "vitest";
import { choose } from "../../src/worker/context/choose.js";

const messages = [0, 1, 2, 3, 4, 5];

it.each([
  [{ messages: 9, chars: 99 }, messages],
  [{ messages: 4, chars: 99 }, [0, 2, 4, 5]],
  [{ messages: 9, chars: 35 }, [0, 2, 5]],
  [{ messages: 1, chars: 1 }, [0, 2]],
])("keeps the pinned messages, and the newest that fit in %j", (room, kept) => {
  const chosen = choose(
    messages,
    (n) => n === 0 || n === 2,
    () => 10,
    room,
  );
  expect([...chosen].sort()).toEqual(kept);
});
