/** How long Switchboard waits for things. */
export const TIMING = {
  /** For one call to Slack or to the API. */
  requestMs: 10_000,
  /** Before a write whose outcome is unclear can no longer land, and may be looked up and sent again. */
  doubtMs: 12_000,
  /** For an event to become listable. */
  settleMs: 5_000,
  /** Before a stream that sends nothing, not even heartbeats, counts as broken. */
  silenceMs: 60_000,
  /** With an open call, before a run lets go of its streams; and between looks at it after that. */
  lingerMs: 15 * 60_000,
  lookInMs: 60 * 60_000,
  /** Between edits that show one message's progress. */
  progressMs: 3_000,
  /** Between looks at the cost of a long turn, which the session reports only when it idles. */
  costMs: 30_000,
  /** For one text to be rendered as Markdown. Past it, it goes as plain text. */
  renderMs: 2_000,
  /** Before a form whose content is slow opens without it. A press can open a form for three seconds only. */
  placeholderMs: 1_000,
  /** Between looks at a pull request that a run waits for, and for a batch of messages to gather. */
  watchMs: 60_000,
  /** For the runs that use a person's credential to close, before its removal is given up. */
  closingMs: 10_000,
  /** Between looks at the config's files. A change is taken up once two looks agree. */
  configMs: 2_000,
  /** Between looks for a change that an open Home tab should show. */
  homeMs: 1_000,
  /** The minute in which rate limits are counted. */
  minuteMs: 60_000,
  /** Before a silent worker's hold on a run lapses, and between looks for such runs. A takeover takes both. */
  lockMs: 10_000,
  stalledMs: 2_000,
};

export type Timing = typeof TIMING;
