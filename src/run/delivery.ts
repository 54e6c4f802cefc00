/** The first is served first. */
export const PRIORITY = { request: 0, answer: 1, result: 2, progress: 3 } as const;
export type Priority = (typeof PRIORITY)[keyof typeof PRIORITY];

/** A channel, or a user for a DM, and the thread in it: under one of our items, or under someone else's message. */
export interface Where {
  channel: string;
  underKey?: string;
  underTs?: string;
}

/** The ledger's entry for one Slack message. It has no `ts` while the post is in doubt. */
export interface Posted {
  id: string;
  keys: string[];
  lane: string;
  where: Where;
  channel: string;
  threadTs?: string;
  /** On a card: the session thread that replies to it are about. */
  thread?: string;
  attemptAt: number;
  ts?: string;
  /** Of the content that Slack holds. Empty while an edit is in doubt. */
  hash: string;
  sealed?: boolean;
}
