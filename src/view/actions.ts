/** The ids of buttons and forms. Messages that are already posted carry them, so they never change. */
export const ACTION = {
  allow: "allow",
  allowAlways: "allow_always",
  deny: "deny",
  denyWithReason: "deny_with_reason",
  sendHeld: "send_held",
  sendHeldAsResult: "send_held_as_result",
  respond: "respond",
  choose: "choose",
  viewInput: "view_input",
  turnPage: "turn_page",
  review: "review",
  revoke: "revoke",
  details: "details",
  stop: "stop",
  stopThread: "stop_thread",
  archiveThread: "archive_thread",
  confirmArchive: "confirm_archive",
  stopWorkflow: "stop_workflow",
  raise: "raise_budget",
  close: "close",
  tryAgain: "try_again",
  voteUp: "vote_up",
  voteDown: "vote_down",
  transcript: "transcript",
} as const;

/** Home's own buttons, which act on no run. */
export const HOME_ACTION = { refresh: "home_refresh", placeholder: "home_placeholder" } as const;
export type HomeAction = (typeof HOME_ACTION)[keyof typeof HOME_ACTION];

export const FORGET_ACTION = "forget_memory";

/** The id of a schedule's button is this and its verb, and its value is the schedule's id. */
export const SCHEDULE_ACTION = "schedule_";

export const FORM = {
  feedback: "feedback",
  run: "run",
  schedule: "schedule",
  deny: "deny",
  respond: "respond",
  fullInput: "full_input",
  connect: "connect",
  forget: "forget",
  archive: "archive_thread",
  review: "review",
  raise: "raise_budget",
  close: "close",
} as const;

export const SHORTCUT = "run_on_message";

export type Action = (typeof ACTION)[keyof typeof ACTION];

/** What a button or form points at. It only names things: what they are is read from the store. */
export interface Ref {
  run: string;
  id: string;
  extra: string;
}

export function encodeRef({ run, id = "", extra = "" }: Partial<Ref> & { run: string }): string {
  return [run, id, extra].join("|");
}

export function decodeRef(value: string): Ref {
  const [run = "", id = "", extra = ""] = value.split("|");
  return { run, id, extra };
}
