import { isRubricName, MAX_ATTEMPTS } from "../../config/rubrics.js";
import type { Config } from "../../config/schema.js";
import type { Rubric } from "../../run/messages/message.js";
import { Refusal } from "../../support/errors.js";
import { RUBRIC } from "../../view/refusals/rubrics.js";
import { findName } from "./run-options.js";

/** As a person types them, or the config has them. */
export interface RubricOptions {
  /** A name under `rubrics`, or a rubric in words. */
  rubric?: string;
  attempts?: string | number;
}

/** Undefined if none was asked for. Throws a `Refusal` if what was asked for cannot be had. */
export function rubricFor(config: Config, { rubric = "", attempts = "" }: RubricOptions): Rubric | undefined {
  const [asked, count] = [rubric.trim(), String(attempts).trim()];
  if (!asked && count) throw new Refusal(RUBRIC.attemptsAlone);
  return asked ? { ...lookUp(config, asked), attempts: count ? attemptsFor(count) : undefined } : undefined;
}

function lookUp({ rubrics, limits }: Config, asked: string): Rubric {
  if (asked.length > limits.message_chars) throw new Refusal(RUBRIC.tooLong(limits.message_chars));
  if (!isRubricName(asked)) return { text: asked };
  const names = Object.keys(rubrics);
  const text = rubrics[findName(names, asked) ?? ""];
  if (!text) throw new Refusal(RUBRIC.unknown(asked, names));
  return { name: asked, text };
}

function attemptsFor(typed: string): number {
  const count = /^\d+$/.test(typed) ? Number(typed) : 0;
  if (count < 1 || count > MAX_ATTEMPTS) throw new Refusal(RUBRIC.badAttempts(typed, MAX_ATTEMPTS));
  return count;
}
