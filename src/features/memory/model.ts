import type { Config } from "../../config/schema.js";
import { channelPolicy } from "../../policy/channel.js";
import { withRequester } from "../../policy/people.js";

/** A memory is a text file in a store at Anthropic. Redis holds none of it. */
export interface MemoryRef {
  store: string;
  id: string;
}

export interface Memory extends MemoryRef {
  path: string;
  content: string;
  sha256: string;
}

/** One page of a channel's memories, the latest first. `number` is from 1. */
export interface MemoryPage {
  memories: Memory[];
  number: number;
  hasMore: boolean;
  total: number;
}

/** One write by a session. `id` is that of the version that it made. */
export interface MemoryChange {
  id: string;
  operation: "created" | "modified" | "deleted";
  /** Absent once the version has been redacted. */
  path?: string;
}

/** Who may read, add to and forget a channel's memory. Outside a run, `requester` names nobody. */
export function whoMayKeepMemory(config: Config, channel: string): string[] {
  const { approvers } = channelPolicy(config, { channel });
  return [...new Set(withRequester([...approvers, ...config.admins], undefined))];
}
