/** A code that programs and logs can rely on, and what to tell a person in Slack, as escaped mrkdwn. */
export interface Reason {
  code: string;
  sentence: string;
}

/** A request that is turned down. Its sentence may quote what was typed, so the message has only the code. */
export class Refusal extends Error implements Reason {
  override name = "Refusal";
  readonly code: string;
  readonly sentence: string;

  constructor({ code, sentence }: Reason, options?: ErrorOptions) {
    super(`Refused: ${code}`, options);
    this.code = code;
    this.sentence = sentence;
  }
}

/** Something for the operator to mend. The message is plain text for a terminal: the cause, and what to do. */
export class OperatorError extends Error {
  override name = "OperatorError";

  constructor(
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** Why some bytes cannot be moved, however often it is tried. The message is a clause, such as "it is empty". */
export class TransferError extends Error {
  override name = "TransferError";

  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}
