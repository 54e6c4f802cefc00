import { randomUUID } from "node:crypto";
import { type Changes, nowMs } from "./changes.js";
import type { ViewDefinition } from "./content/blocks.js";
import { createReader } from "./content/read.js";
import { type Surface, surfaceOf } from "./content/surface.js";
import { validateView } from "./content/validate.js";
import { refuse } from "./errors.js";
import type { World } from "./world.js";

const TRIGGER_LIFETIME_MS = 3000;
const MAX_STACK = 3;

/** A modal or a Home tab. Kept current, like a message. */
export interface View extends Surface {
  id: string;
  hash: string;
  user: string;
  title: string;
  definition: ViewDefinition;
  rootId: string;
  previousId?: string;
}

export interface Views {
  issueTrigger(user: string, options?: { inModal: boolean }): string;
  open(triggerId: string, definition: unknown): View;
  push(triggerId: string, definition: unknown): View;
  /** Pushes without a trigger, as the answer to a submission may. */
  stack(user: string, definition: unknown): View;
  update(view: View, definition: unknown, hash?: string): View;
  publish(user: string, definition: unknown, hash?: string): View;
  find(matches: (view: View) => boolean): View | undefined;
  top(user: string): View | undefined;
  home(user: string): View | undefined;
  close(view: View, options: { all: boolean }): void;
}

export function createViews(world: World, changes: Changes): Views {
  const triggers = new Map<string, { user: string; inModal: boolean; expiresAtMs: number; used: boolean }>();
  const stacks = new Map<string, View[]>();
  const homes = new Map<string, View>();
  let count = 0;

  function redeem(triggerId: string): { user: string; inModal: boolean } {
    const trigger = triggers.get(triggerId) ?? refuse("invalid_trigger_id");
    if (trigger.used) refuse("exchanged_trigger_id");
    if (nowMs() > trigger.expiresAtMs) refuse("expired_trigger_id");
    trigger.used = true;
    return trigger;
  }

  function render(definition: ViewDefinition): Omit<View, "id" | "user" | "rootId"> {
    const title = definition.type === "modal" ? definition.title.text : "Home";
    return { ...surfaceOf(definition.blocks, createReader(world)), definition, title, hash: randomUUID() };
  }

  function create(user: string, definition: ViewDefinition, below?: View): View {
    const id = `V${String(++count).padStart(10, "0")}`;
    return { ...render(definition), id, user, rootId: below?.rootId ?? id, previousId: below?.id };
  }

  function show(user: string, definition: ViewDefinition, below: View[]): View {
    if (below.length >= MAX_STACK) refuse("push_limit_reached");
    const view = create(user, definition, below.at(-1));
    stacks.set(user, [...below, view]);
    changes.announce();
    return view;
  }

  const stackOf = (user: string): View[] => stacks.get(user) ?? [];

  const update: Views["update"] = (view, definition, hash) => {
    const valid = validateView(definition, view.definition.type);
    if (hash && hash !== view.hash) refuse("hash_conflict");
    Object.assign(view, render(valid));
    changes.announce();
    return view;
  };

  return {
    update,
    issueTrigger(user, { inModal } = { inModal: false }) {
      const id = randomUUID();
      triggers.set(id, { user, inModal, expiresAtMs: nowMs() + TRIGGER_LIFETIME_MS, used: false });
      return id;
    },
    open(triggerId, definition) {
      const valid = validateView(definition, "modal");
      const { user, inModal } = redeem(triggerId);
      if (inModal && stackOf(user).length > 0) refuse("invalid_trigger", "inside a modal, use views.push");
      return show(user, valid, []);
    },
    push(triggerId, definition) {
      const valid = validateView(definition, "modal");
      const { user, inModal } = redeem(triggerId);
      if (!inModal || stackOf(user).length === 0) refuse("not_found", "no open modal made this trigger");
      return show(user, valid, stackOf(user));
    },
    stack: (user, definition) => show(user, validateView(definition, "modal"), stackOf(user)),
    publish(user, definition, hash) {
      const current = homes.get(user);
      if (current) return update(current, definition, hash);
      const view = create(user, validateView(definition, "home"));
      homes.set(user, view);
      changes.announce();
      return view;
    },
    find: (matches) => [...stacks.values(), ...homes.values()].flat().find(matches),
    top: (user) => stackOf(user).at(-1),
    home: (user) => homes.get(user),
    close(view, { all }) {
      stacks.set(
        view.user,
        stackOf(view.user).filter((open) => (all ? open.rootId !== view.rootId : open !== view)),
      );
      changes.announce();
    },
  };
}
