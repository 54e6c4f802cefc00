/** An error whose message is a whole sentence for a person: the cause, and what to do about it. */
export class PlainError extends Error {
  override name = "PlainError";
}
