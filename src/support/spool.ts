import { createWriteStream, openAsBlob } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { TransferError } from "./errors.js";

/** The time allowed for moving one file. */
export const TRANSFER_MS = 5 * 60_000;
export const MB = 1024 * 1024;

export function tooLarge(maxBytes: number): TransferError {
  return new TransferError("too_large", `it is larger than the limit of ${maxBytes / MB} MB`);
}

/** A response's body, refused as soon as it passes `maxBytes`. */
export async function* limited(response: Response, maxBytes: number): AsyncGenerator<Uint8Array> {
  let bytes = 0;
  for await (const chunk of response.body ?? []) {
    bytes += chunk.length;
    if (bytes > maxBytes) throw tooLarge(maxBytes);
    yield chunk;
  }
}

/** Passes a download on through a temporary file: both services want to know the size before the bytes. */
export async function spool<T>(
  response: Response,
  maxBytes: number,
  use: (blob: Blob) => Promise<T>,
): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "switchboard-"));
  try {
    const path = join(folder, "file");
    await pipeline(limited(response, maxBytes), createWriteStream(path));
    return await use(await openAsBlob(path));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** The same for a text that is made piece by piece. */
export function spoolText<T>(
  pieces: AsyncIterable<string>,
  maxBytes: number,
  use: (blob: Blob) => Promise<T>,
): Promise<T> {
  const body = ReadableStream.from(pieces).pipeThrough(new TextEncoderStream());
  return spool(new Response(body), maxBytes, use);
}
