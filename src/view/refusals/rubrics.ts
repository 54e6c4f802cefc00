import { code, codeList } from "../blocks.js";
import { reason } from "./refusals.js";

export const RUBRIC = {
  unknown: (asked: string, names: string[]) =>
    reason(
      "unknown_rubric",
      `There is no rubric named ${code(asked)}. ${names.length > 0 ? `Choose from ${codeList(names)}, or say` : "Say"} what must be true in several words, as in \`--rubric "all tests pass"\`.`,
    ),
  tooLong: (maxChars: number) =>
    reason(
      "rubric_too_long",
      `A rubric in words can have at most ${maxChars.toLocaleString("en")} characters.`,
    ),
  badAttempts: (typed: string, most: number) =>
    reason("bad_attempts", `Attempts must be a whole number from 1 to ${most}, not ${code(typed)}.`),
  attemptsAlone: reason("attempts_alone", "Attempts count only with a rubric. Give one, or leave them out."),
  stillWorking: reason("still_working", "The run is at work again. Try again once it has finished."),
};
