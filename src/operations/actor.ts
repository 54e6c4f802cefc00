export interface PersonActor {
  kind: "person";
  /** A Slack user id. */
  id: string;
}

/** Whoever has the command line. No list limits them, and nothing is asked of Slack about them. */
export const OPERATOR = { kind: "operator", id: "operator" } as const;

/** Who asks for an operation. The audit log records the `id`. */
export type Actor = PersonActor | typeof OPERATOR;

export function personActor(id: string): PersonActor {
  return { kind: "person", id };
}
