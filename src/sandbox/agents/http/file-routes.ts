import { z } from "zod";
import { invalid, parse } from "../errors.js";
import { pageQuery } from "./paging.js";
import { AGENTS_BETA, type Request, route } from "./route.js";

const OLD_FILES_BETA = "files-api-2025-04-14";

const listQuery = pageQuery.extend({ scope_id: z.string().optional() });
const uploadSchema = z.strictObject({
  file: z.instanceof(Blob),
  expires_in_seconds: z.coerce.number().int().min(3600).max(7_776_000).optional(),
});

async function upload({ service, body }: Request): Promise<unknown> {
  const { file, expires_in_seconds } = parse(uploadSchema, body);
  return service.files.add({
    name: (file as File).name,
    mimeType: file.type || "application/octet-stream",
    bytes: Buffer.from(await file.arrayBuffer()),
    expiresInSeconds: expires_in_seconds,
  }).metadata;
}

function listFiles({ service, query, betas, list }: Request): unknown {
  const { scope_id, ...paging } = parse(listQuery, query);
  if (scope_id && !betas.includes(AGENTS_BETA)) throw invalid(`scope_id needs the ${AGENTS_BETA} beta`);
  const page = list(
    service.files.list(scope_id),
    { ...paging, order: "desc" },
    (file) => file.listableAtMs <= Date.now(),
  );
  const data = page.data.map((file) => file.metadata);
  if (!betas.includes(OLD_FILES_BETA)) return { ...page, data };
  return {
    data,
    has_more: page.next_page !== null,
    first_id: data[0]?.id ?? null,
    last_id: data.at(-1)?.id ?? null,
  };
}

function download({ service, id }: Request): Buffer {
  const { metadata, bytes } = service.files.get(id);
  if (!metadata.downloadable) throw invalid(`File ${id} is not downloadable`);
  return bytes;
}

function deleteFile({ service, id }: Request): unknown {
  service.files.delete(id);
  return { id, type: "file_deleted" };
}

export const fileRoutes = {
  "files.upload": route("POST", "files", upload, null),
  "files.list": route("GET", "files", listFiles, null),
  "files.retrieve": route("GET", "files/*", ({ service, id }) => service.files.get(id).metadata, null),
  "files.download": route("GET", "files/*/content", download, null),
  "files.delete": route("DELETE", "files/*", deleteFile, null),
};
