import { z } from "zod";
import { parse } from "../errors.js";
import { pageQuery } from "./paging.js";
import { MEMORY_BETA, type Request, route } from "./route.js";

const API_KEY = { type: "api_actor", api_key_id: "apikey_01sandbox" } as const;
const FULL_PAGE_ITEMS = 20;

const viewQuery = z.strictObject({ view: z.enum(["basic", "full"]).optional() });
const listQuery = pageQuery.extend({
  ...viewQuery.shape,
  limit: z.coerce.number().int().min(1).max(100).default(20),
});
const versionsQuery = listQuery.extend({ session_id: z.string().optional() });
const deleteQuery = z.strictObject({ expected_content_sha256: z.string().optional() });
const createBody = z.strictObject({ path: z.string(), content: z.string() });

type ListQuery = z.output<typeof listQuery>;

function viewed<Item extends object>(item: Item, view = "basic"): Item {
  return view === "full" ? item : { ...item, content: null };
}

function pageOf(
  { list }: Request,
  items: object[],
  { view, limit, page }: ListQuery,
  order?: "desc",
): unknown {
  const { data, next_page } = list(items, {
    page,
    order,
    limit: view === "full" ? Math.min(limit, FULL_PAGE_ITEMS) : limit,
  });
  return { data: data.map((item) => viewed(item, view)), next_page };
}

function create({ service, id, query, body }: Request): unknown {
  const { view } = parse(viewQuery, query);
  const { path, content } = parse(createBody, body);
  return viewed(service.catalog.writableMemories(id).create(path, content, API_KEY), view);
}

function list(request: Request): unknown {
  return pageOf(request, request.service.catalog.memories(request.id).all, parse(listQuery, request.query));
}

function retrieve({ service, id, childId, query }: Request): unknown {
  return viewed(service.catalog.memories(id).get(childId), parse(viewQuery, query).view ?? "full");
}

function remove({ service, id, childId, query }: Request): unknown {
  service.catalog
    .writableMemories(id)
    .delete(childId, API_KEY, parse(deleteQuery, query).expected_content_sha256);
  return { id: childId, type: "memory_deleted" };
}

function listVersions(request: Request): unknown {
  const { session_id: session, ...query } = parse(versionsQuery, request.query);
  const versions = request.service.catalog
    .memories(request.id)
    .versions.filter(
      ({ created_by: by }) => !session || (by?.type === "session_actor" && by.session_id === session),
    );
  return pageOf(request, versions, query, "desc");
}

export const memoryRoutes = {
  "memories.create": route("POST", "memory_stores/*/memories", create, MEMORY_BETA),
  "memories.list": route("GET", "memory_stores/*/memories", list, MEMORY_BETA),
  "memories.retrieve": route("GET", "memory_stores/*/memories/*", retrieve, MEMORY_BETA),
  "memories.delete": route("DELETE", "memory_stores/*/memories/*", remove, MEMORY_BETA),
  "memoryVersions.list": route("GET", "memory_stores/*/memory_versions", listVersions, MEMORY_BETA),
};
