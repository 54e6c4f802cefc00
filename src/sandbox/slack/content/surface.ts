import { type Block, type Control, elementsOf, type Feedback, type Option } from "./blocks.js";
import type { Reader } from "./read.js";

/** What a message and a view have in common. */
export interface Surface {
  blocks: Block[];
  /** The words that a person sees, without markup and without the buttons' labels. */
  text: string;
  /** Labels of the buttons and menu items, in order. */
  buttons: string[];
}

export interface Pressable {
  label: string;
  block: Block;
  element: Control | Feedback;
  /** The menu item, or the one of two feedback buttons. */
  option?: Option;
}

export function pressablesOf(blocks: Block[]): Pressable[] {
  return blocks.flatMap((block) =>
    elementsOf(block).flatMap((element): Pressable[] => {
      if (element.type === "button") return [{ label: element.text.text, block, element }];
      if (element.type === "feedback_buttons") {
        const options = [element.positive_button, element.negative_button];
        return options.map((option) => ({ label: option.text.text, block, element, option }));
      }
      const isMenu =
        element.type === "overflow" || (element.type === "static_select" && block.type !== "input");
      return isMenu
        ? element.options.map((option) => ({ label: option.text.text, block, element, option }))
        : [];
    }),
  );
}

export function surfaceOf(blocks: Block[], reader: Reader): Surface {
  return {
    blocks,
    text: blocks.map(reader.block).filter(Boolean).join("\n"),
    buttons: pressablesOf(blocks).map(({ label }) => label),
  };
}
