/** A group of people, so many of whom must allow a call. */
export interface Quorum {
  /** User ids, user group ids, or `requester`. */
  approvers: string[];
  approvals: number;
  selfApproval: boolean;
}

/** What the config says about one call. `rule` names the matching rules, for the audit log. */
export type Ruling =
  | { kind: "allow"; rule: string }
  | { kind: "deny"; rule: string; reason: string }
  | { kind: "ask"; rule: string; quorums: Quorum[]; batch: boolean; allowance: boolean };
