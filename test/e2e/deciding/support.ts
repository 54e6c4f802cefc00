import type { World } from "../../harness/world.js";

/** Types `/agent close`, and confirms it. */
export async function closeLiveRun(person: World["ana"], id = "") {
  await person.command(`/agent close ${id}`);
  await person.form("has not finished");
  await person.submit();
}
