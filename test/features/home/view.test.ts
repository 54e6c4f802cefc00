import { expect, test } from "vitest";
import { type HomeCard, homeTab, howManyFit } from "../../../src/features/home/view/tab.js";
import { type CallRecord, withDecision } from "../../../src/run/calls/call.js";
import { validateView } from "../../../src/sandbox/slack/content/validate.js";
import { ANA, aCall, aMessage, aRun, aSnapshot, BOB } from "../../run/records.js";
import { asRead } from "../../view/as-read.js";

const fromBob = [{ approvals: 1, approvers: [BOB.id], selfApproval: true }];
const cardOf = (record: CallRecord, isTheirs = true): HomeCard => ({
  run: aRun(),
  record,
  needs: { missing: fromBob, allowance: true, agentGone: false, asking: { pieces: [], fields: [] } },
  held: [],
  isTheirs,
});
const blocksOf = (...cards: HomeCard[]) =>
  homeTab({ cards, more: 0, runs: [], isIncomplete: false, offersStart: true }).blocks;
const question = (choices: string[]) => aCall({ step: "respond", question: { text: "Which?", choices } });

test.each([
  ["an approval", aCall()],
  ["a cut input", aCall({ preview: { text: "make", cut: true, masked: false } })],
  ["a question", question([..."abcdefghij"])],
])("%s keeps its blocks once it is settled, and says who decided", (_, open) => {
  const next = cardOf(aCall({ call: "c2" }));
  const decision = {
    result: "deny" as const,
    via: "people" as const,
    by: [BOB.id],
    at: 1,
    text: "a long reason",
  };
  const before = blocksOf(cardOf(open), next);
  const after = blocksOf(cardOf(withDecision(open, decision), false), next);

  expect(after.map(({ type }) => type)).toEqual(before.map(({ type }) => type));
  expect(JSON.stringify(after)).toContain(`Denied by <@${BOB.id}>"`);
  expect(JSON.stringify(after)).not.toContain(open.id);
});

test("a held reply and a second approval show, and add no line", () => {
  const plain = cardOf(aCall());
  const card = {
    ...plain,
    needs: { ...plain.needs, missing: [{ ...fromBob[0], approvals: 2 }] },
    held: [aMessage({ text: "do not\nrun *this*" }), aMessage({ at: 2, text: "x".repeat(900) })],
  };
  const linesOf = (each: HomeCard) =>
    blocksOf(each).map((block) => JSON.stringify(block).split("\\n").length);
  expect(asRead({ blocks: blocksOf(card) })).toContain(
    "💬 Held from ana: “do not run *this*” and 1 more · Needs 2 approvals",
  );
  expect(JSON.stringify(blocksOf({ ...card, isForwarded: true }))).not.toContain("do not");
  expect(linesOf(card)).toEqual(linesOf(plain));
});

test("someone who has voted is told whom the request waits for", () => {
  const voted = aCall({ votes: [{ user: ANA.id, standing: "member", groups: [] }] });
  const shown = JSON.stringify(blocksOf(cardOf(voted, false)));
  expect(shown).toContain(`Approved by <@${ANA.id}> · still needs 1 approval from <@${BOB.id}>`);
  expect(shown).not.toContain("Waiting for you");
});

test.each([
  ["approvals", aCall()],
  ["wide buttons", question([..."abcde"].map((letter) => letter.repeat(28)))],
  ["long choices", question(Array(10).fill("語".repeat(500)))],
])("a Home full of %s is one that Slack takes", (_, record) => {
  const all = Array(20).fill(cardOf(record));
  const wait = { id: "w1", note: "CI", calledAt: 1, until: 2 };
  const runs = Array(10).fill(
    aSnapshot({ prompt: "<".repeat(100), wait, summary: { ...aRun().summary, status: "asleep" } }),
  );
  const cards = all.slice(0, howManyFit(all));
  expect(cards.length).toBeGreaterThan(5);
  expect(() => validateView(homeTab({ cards, more: 1, runs, isIncomplete: true }), "home")).not.toThrow();
});
