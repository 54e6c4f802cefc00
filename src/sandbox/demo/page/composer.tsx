import { type KeyboardEvent, type ReactNode, useRef, useState } from "react";
import { Icon } from "./icons.js";
import { useSession } from "./session.js";

interface Props {
  channel: string;
  threadTs?: string;
  label: string;
  suggestions: string[];
}

export function Composer({ channel, threadTs, label, suggestions }: Props): ReactNode {
  const { act } = useSession();
  const [text, setText] = useState("");
  const box = useRef<HTMLTextAreaElement>(null);

  async function send(): Promise<void> {
    if (!text.trim()) return;
    setText("");
    box.current?.closest(".pane")?.querySelector(".scroller > div")?.scrollIntoView({ block: "end" });
    const { error } = await act({ type: "send", channel, threadTs, text: text.trim() });
    if (error) setText((typedSince) => text + typedSince);
  }

  function sendOnEnter(event: KeyboardEvent): void {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    void send();
  }

  function suggest(suggestion: string): void {
    setText(suggestion);
    box.current?.focus();
  }

  return (
    <footer className="composer">
      {suggestions.length > 0 && (
        <div className="suggestions">
          <span>Try</span>
          {suggestions.map((suggestion) => (
            <button key={suggestion} type="button" onClick={() => suggest(suggestion)}>
              {suggestion}
            </button>
          ))}
        </div>
      )}
      <div className="box">
        <textarea
          ref={box}
          rows={1}
          aria-label={label}
          placeholder={label}
          value={text}
          onChange={(event) => setText(event.target.value)}
          onKeyDown={sendOnEnter}
        />
        <button type="button" aria-label="Send" disabled={!text.trim()} onClick={send}>
          <Icon name="send" />
        </button>
      </div>
    </footer>
  );
}
