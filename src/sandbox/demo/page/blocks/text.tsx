import type { ReactNode } from "react";
import { Message, type MessageProps } from "slack-blocks-to-jsx";
import type { Block, TextObject } from "../../../slack/content/blocks.js";
import { go } from "../place.js";
import { placeOf, useSession } from "../session.js";
import { literal, toRichText } from "./mrkdwn.js";

const HOOKS: MessageProps["hooks"] = {
  link: ({ href, children }) => <Link href={href}>{children}</Link>,
  // The library drops the colons around a name that it does not know.
  emoji: (emoji, parse) => (parse(emoji) === emoji.name ? `:${emoji.name}:` : parse(emoji)),
};

/** A block with nothing to press or fill in. */
export function StaticBlock({ block }: { block: Block }): ReactNode {
  const { people, channels, groups } = useSession();
  return (
    <Message
      withoutWrapper
      name=""
      logo=""
      theme="light"
      blocks={[block] as MessageProps["blocks"]}
      data={{ users: people, channels, user_groups: groups }}
      hooks={HOOKS}
    />
  );
}

export function Mrkdwn({ text }: { text: string }): ReactNode {
  return <StaticBlock block={toRichText(text)} />;
}

export function Text({ object: { type, text } }: { object: TextObject }): ReactNode {
  return <StaticBlock block={type === "mrkdwn" ? toRichText(text) : literal(text)} />;
}

export function Link({
  href,
  className = "link",
  children,
}: {
  href: string;
  className?: string;
  children: ReactNode;
}): ReactNode {
  const session = useSession();
  if (!/^(https?|mailto):/i.test(href)) return children;
  const place = placeOf(href, session);
  return (
    <a
      className={className}
      href={href}
      target="_blank"
      rel="noreferrer"
      onClick={(event) => {
        if (!place) return;
        event.preventDefault();
        go(place);
      }}
    >
      {children}
    </a>
  );
}
