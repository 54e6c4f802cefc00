import type { ReactNode, SubmitEvent } from "react";
import type { PageMessage } from "../server-state.js";
import { Mrkdwn } from "./blocks/text.js";
import { Modal } from "./modal.js";
import { useSession } from "./session.js";

const COMMON = ["eyes", "+1", "white_check_mark", "robot_face", "mag", "rotating_light", "fire", "tada"];

export function Reactions({ message: { ts, reactions } }: { message: PageMessage }): ReactNode {
  const { me, act } = useSession();
  return reactions.map(({ name, users }) => (
    <button
      key={name}
      type="button"
      className="reaction"
      aria-label={`${name} ${users.length}`}
      aria-pressed={users.includes(me.id)}
      onClick={() => act({ type: "react", ts, name })}
    >
      <Mrkdwn text={`:${name}: ${users.length}`} />
    </button>
  ));
}

export function EmojiPicker({ ts, onClose }: { ts: string; onClose(): void }): ReactNode {
  const { act } = useSession();
  function pick(name: string): void {
    onClose();
    void act({ type: "react", ts, name });
  }
  function pickTyped(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const typed = String(new FormData(event.currentTarget).get("name"));
    pick(typed.trim().toLowerCase().replace(/^:|:$/g, ""));
  }
  return (
    <Modal title="Add a reaction" onClose={onClose}>
      <form onSubmit={pickTyped}>
        <div className="content block-input">
          <div className="emoji">
            {COMMON.map((name) => (
              <button key={name} type="button" className="plain" aria-label={name} onClick={() => pick(name)}>
                <Mrkdwn text={`:${name}:`} />
              </button>
            ))}
          </div>
          <fieldset>
            <input name="name" aria-label="Emoji name" placeholder="Or a name, such as rocket" required />
          </fieldset>
        </div>
        <footer>
          <button type="submit" className="button primary">
            Add
          </button>
        </footer>
      </form>
    </Modal>
  );
}
