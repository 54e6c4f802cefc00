import { describe, expect, test } from "vitest";
import { cronProblem, shortestGapMinutes, tidyCron } from "../../../src/config/cron.js";
import {
  afterDueTimes,
  afterRun,
  afterStart,
  defined,
  resumed,
  type Schedule,
} from "../../../src/features/schedules/model/schedule.js";
import { nextTime, nextTimes } from "../../../src/features/schedules/model/times.js";
import { answersFor, cronOf } from "../../../src/features/schedules/presets.js";
import { timesInWords } from "../../../src/features/schedules/view/messages.js";
import { aRun, aSnapshot } from "../../run/records.js";

const at = (time: string) => Date.parse(`2027-${time}Z`);
const MINUTE_MS = 60_000;

describe("daylight saving", () => {
  test.each([
    ["a skipped time", "30 2 * * *", "Europe/Berlin", "03-27T12:00", ["03-28T01:30", "03-29T00:30"]],
    ["a repeated time", "30 2 * * *", "Europe/Berlin", "10-30T12:00", ["10-31T00:30", "11-01T01:30"]],
    ["two times that merge", "0 2,3 * * *", "Europe/Berlin", "03-27T12:00", ["03-28T01:00", "03-29T00:00"]],
    [
      "hourly in spring",
      "30 * * * *",
      "Europe/Berlin",
      "03-28T00:00",
      ["03-28T00:30", "03-28T01:30", "03-28T02:30"],
    ],
    [
      "hourly in autumn",
      "30 * * * *",
      "Europe/Berlin",
      "10-31T00:00",
      ["10-31T00:30", "10-31T01:30", "10-31T02:30"],
    ],
    ["a skipped midnight", "0 0 * * *", "America/Santiago", "09-04T12:00", ["09-05T04:00", "09-06T03:00"]],
    [
      "a half-hour change",
      "45 1 * * *",
      "Australia/Lord_Howe",
      "04-03T05:00",
      ["04-03T14:45", "04-04T15:15"],
    ],
  ])("%s fires once, whenever it is asked", (_, cron, timezone, from, times) => {
    const expected = times.map(at);
    expect(nextTimes({ cron, timezone }, at(from), times.length)).toEqual(expected);
    const [first, second] = expected as [number, number];
    for (
      let now = first - 50 * MINUTE_MS;
      now < Math.min(second, first + 150 * MINUTE_MS);
      now += 10 * MINUTE_MS
    )
      expect(nextTime({ cron, timezone }, now)).toBe(now < first ? first : second);
  });
});

describe("a schedule's record", () => {
  const definition = {
    id: "a",
    name: "a",
    channel: "C1",
    cron: "0 9 * * *",
    timezone: "UTC",
    prompt: "p",
    options: {},
  };
  const daily = defined(undefined, definition, at("01-01T00:00"));
  const missed = (hasMore: boolean) => [{ kind: "missed", at: at("01-01T09:00"), hasMore }];

  test.each([
    ["01-01T08:59", undefined, [], "01-01T09:00"],
    ["01-01T09:00", "01-01T09:00", [], "01-02T09:00"],
    ["01-01T09:59", "01-01T09:00", [], "01-02T09:00"],
    ["01-01T10:00", undefined, missed(false), "01-02T09:00"],
    ["01-02T09:30", "01-02T09:00", missed(false), "01-03T09:00"],
    ["01-04T09:30", "01-04T09:00", missed(true), "01-05T09:00"],
    ["06-04T12:00", undefined, missed(true), "06-05T09:00"],
  ])("at %s, starts %s", (now, starts, notices, next) => {
    const after = afterDueTimes(daily, at(now));
    expect([after.startingAt, after.notices, after.dueAt]).toEqual([starts && at(starts), notices, at(next)]);
    expect(afterDueTimes(after, at(now))).toBe(after);
  });

  test("a firing is skipped while the last run goes on", () => {
    const after = afterDueTimes({ ...daily, running: "r1" }, at("01-01T09:00"));
    expect(after.startingAt).toBeUndefined();
    expect(after.notices).toEqual([{ kind: "overlap", at: at("01-01T09:00"), run: "r1" }]);
  });

  test.each([
    ["failed failed", undefined],
    ["failed failed done failed failed", undefined],
    ["failed failed failed", { cause: "failures" }],
  ])("after runs that end as %s, its pause is %j", (ends, pause) => {
    let schedule: Schedule = { ...daily, creator: "U1" };
    for (const end of ends.split(" ")) {
      const summary = {
        ...aRun().summary,
        status: "done",
        detail: end === "failed" ? end : undefined,
      } as const;
      schedule = afterRun({ ...schedule, running: "r1" }, aSnapshot({ summary }));
      expect(schedule.running).toBeUndefined();
    }
    expect(schedule.pause).toEqual(pause);
  });

  test("what passed during a pause, or under other times, is not owed", () => {
    const paused: Schedule = { ...daily, pause: { cause: "failures" }, failures: 3 };
    const now = at("01-01T09:10");
    expect(afterDueTimes(paused, now)).toBe(paused);
    expect(resumed(paused, now)).toMatchObject({ dueAt: at("01-02T09:00"), failures: 0 });
    expect(defined(paused, { ...definition, prompt: "q" }, now)).toEqual({ ...paused, prompt: "q" });
    expect(defined(daily, { ...definition, cron: "5 9 * * *" }, now).dueAt).toBe(at("01-02T09:05"));
  });

  test.each([
    ["U1", true, { cause: "failures" }],
    ["U1", false, undefined],
    [undefined, true, undefined],
  ])("a third refusal, with creator %s and as a failure %s, pauses: %j", (creator, isFailure, pause) => {
    const before = { ...daily, creator, failures: 2, startingAt: 1 };
    const after = afterStart(before, 1, { kind: "refused", why: "No.", isFailure });
    expect(after.pause).toEqual(pause);
    expect(afterStart(after, 1, { kind: "late" })).toBe(after);
  });
});

describe("what people type", () => {
  test.each([
    [{ repeat: "hourly", time: "09:15" }, "15 * * * *"],
    [{ repeat: "hourly", time: ":05" }, "5 * * * *"],
    [{ repeat: "daily", time: " 9 " }, "0 9 * * *"],
    [{ repeat: "daily", time: "12 AM" }, "0 0 * * *"],
    [{ repeat: "weekdays", time: "5.30 p.m." }, "30 17 * * 1-5"],
    [{ repeat: "weekly", time: "930", day: "7" }, "30 9 * * 7"],
    [{ repeat: "cron", cron: " `0  9 1 * *` " }, "0 9 1 * *"],
  ])("%j is %s", (answers, cron) => {
    expect(cronOf(answers)).toBe(cron);
    expect(answersFor(cron).repeat).toBe(answers.repeat);
    expect(cronOf(answersFor(cron))).toBe(cron);
  });

  test.each(["", "24:00", "9:60", "13pm", "noon", ":30"])("%j is no time of day", (time) => {
    expect(() => cronOf({ repeat: "daily", time })).toThrow("bad_time");
  });

  test.each([
    ["", "five fields"],
    ["0 0 9 * * *", "five fields"],
    ["61 9 * * *", "cannot be read"],
    ["H 9 * * *", "H does not"],
    ["0 9 31 2,4 *", /never comes|cannot be read/],
  ])("the pattern %j is refused", (cron, why) => expect(cronProblem(tidyCron(cron))).toMatch(why));

  test.each([
    ["@daily", 1440, "At 00:00"],
    ["0 9 29 2 *", 1440, "February"],
    ["0 9 L * *", 1440, "last day"],
    ["0 9 ? * thu#2", 1440, "second Thursday"],
    ["0 9 * * 7", 1440, "Sunday"],
    ["*/25 * * * *", 10, ":00, :25 and :50"],
    ["0,55 0,23 * * *", 5, "55"],
  ])("the pattern %s has a gap of %d minutes, and words", (cron, gap, words) => {
    expect([cronProblem(cron), shortestGapMinutes(cron)]).toEqual([undefined, gap]);
    expect(timesInWords({ cron, timezone: "UTC" })).toContain(words);
  });
});
