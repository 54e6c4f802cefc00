import { TEAM } from "./world.js";

export interface SlackFile {
  id: string;
  name: string;
  title: string;
  mimetype: string;
  user: string;
  size: number;
  /** Missing until an upload has arrived. */
  content?: Uint8Array;
  shared: boolean;
  /** Replaces fields of the file as messages carry it, such as `url_private_download`. */
  override?: Record<string, unknown>;
}

export interface Files {
  byId: Map<string, SlackFile>;
  add(file: Pick<SlackFile, "name" | "user" | "size"> & Partial<SlackFile>): SlackFile;
  toWire(file: SlackFile): Record<string, unknown>;
}

export function createFiles(origin: string): Files {
  const byId = new Map<string, SlackFile>();
  return {
    byId,
    add({ mimetype = "text/plain", ...given }) {
      const id = `F${String(byId.size + 1).padStart(10, "0")}`;
      const file = { id, title: given.name, mimetype, shared: false, ...given };
      byId.set(id, file);
      return file;
    },
    toWire({ id, name, title, mimetype, user, size, override }) {
      const folder = `${origin}/files-pri/${TEAM.id}-${id}`;
      return {
        ...{ id, name, title, mimetype, user, size },
        mode: "hosted",
        is_external: false,
        file_access: "visible",
        url_private: `${folder}/${encodeURIComponent(name)}`,
        url_private_download: `${folder}/download/${encodeURIComponent(name)}`,
        permalink: `${TEAM.url}files/${user}/${id}`,
        ...override,
      };
    },
  };
}
