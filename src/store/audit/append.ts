/** The one way into the audit log. An entry is a write like any other, so it lands with its change or not at all. */
import { gzipSync } from "node:zlib";
import { sha256 } from "../../run/audit/chain.js";
import { type AuditRow, ownerOf, textHashOf } from "../../run/audit/row.js";
import { NOW_MS } from "../clock.js";
import { key, RUN_LIFETIME_MS, UNKNOWN_RETENTION_MS } from "../keys.js";
import { APPEND_UNCHAINED } from "../migration/format-1.js";
import type { Argument, Write } from "../script.js";
import { FORMAT } from "../version.js";

/** Workers trim the log. It expires only if none has run for this much longer than the retention. */
export const LOG_GRACE_MS = RUN_LIFETIME_MS;

/**
 * Defines `applyWrites(first)`, which carries out what `encodeWrites` has put at the end of ARGV. An entry's id in
 * the stream is its time and its number. The head is also kept apart, to show entries cut from the end.
 */
export const APPLY_WRITES = `
local function auditRetention()
  return tonumber(redis.call("HGET", "${key.auditHead}", "retentionMs")) or ${UNKNOWN_RETENTION_MS}
end

local function keepText(name, gzip, atMs)
  if gzip ~= "" then redis.call("HSET", name, "gzip", gzip) end
  if name == "" or redis.call("EXISTS", name) == 0 then return end
  atMs = math.max(atMs, tonumber(redis.call("HGET", name, "at")) or 0)
  redis.call("HSET", name, "at", atMs)
  redis.call("PEXPIREAT", name, atMs + auditRetention())
end

local function link(row, digest, atMs)
  local last = redis.call("XREVRANGE", "${key.audit}", "+", "-", "COUNT", 1)[1] or { "0-0", {} }
  local id, hash = unpack(redis.call("HMGET", "${key.auditHead}", "id", "hash"))
  if not id then id, hash = last[1], last[2][4] or "" end
  -- Ids must rise, whatever the clock has done and whatever else has been put in the stream.
  local leastMs = string.match(last[1], "^%d+") + (last[1] == id and 0 or 1)
  id = math.max(atMs, leastMs) .. "-" .. (string.match(id, "%d+$") + 1)
  hash = redis.sha1hex(hash .. " " .. id .. " " .. digest)
  redis.call("XADD", "${key.audit}", id, "row", row, "hash", hash)
  redis.call("HSET", "${key.auditHead}", "id", id, "hash", hash)
  redis.call("PEXPIRE", "${key.audit}", auditRetention() + ${LOG_GRACE_MS})
  redis.call("PEXPIRE", "${key.auditHead}", auditRetention() + ${LOG_GRACE_MS})
end

local function appendAudit(row, digest, name, gzip, movedFromMs)
  local atMs = tonumber(movedFromMs) or ${NOW_MS}
  keepText(name, gzip, atMs)
  if movedFromMs or (tonumber(redis.call("GET", "${key.version}")) or ${FORMAT}) >= ${FORMAT} then
    return link(row, digest, atMs)
  end
  ${APPEND_UNCHAINED}
end

local function applyWrites(at)
  while at <= #ARGV do
    local last = at + tonumber(ARGV[at])
    if ARGV[at + 1] == "AUDIT" then appendAudit(unpack(ARGV, at + 2, last))
    else redis.call(unpack(ARGV, at + 1, last)) end
    at = last + 1
  end
end`;

export function encodeWrites(writes: Write[]): Argument[] {
  return writes.flatMap((write) => [write.length, ...write]);
}

export function textKeyOf(row: AuditRow): string | undefined {
  const hash = textHashOf(row);
  return hash && key.auditText(ownerOf(row), hash);
}

/** With a text, the row must name its hash. Without one, a text that the row names is stored already. */
export function appendWrite(row: AuditRow, text?: string): Write {
  const json = JSON.stringify(row);
  return ["AUDIT", json, sha256(json), textKeyOf(row) ?? "", text === undefined ? "" : gzipSync(text)];
}
