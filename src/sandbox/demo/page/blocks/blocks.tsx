import type { ReactNode } from "react";
import type { Block } from "../../../slack/content/blocks.js";
import { ControlView, FeedbackView } from "./controls.js";
import { FieldView } from "./fields.js";
import { literal } from "./mrkdwn.js";
import { StaticBlock, Text } from "./text.js";

interface Props {
  /** The message's ts or the view's id. */
  surface: string;
  blocks: Block[];
  errors?: Record<string, string>;
}

export function Blocks({ surface, blocks, errors = {} }: Props): ReactNode {
  // Only inputs keep their ids through a redraw, which must not take a button from under a finger.
  return blocks.map((block, index) => (
    <div key={block.type === "input" ? block.block_id : index} className={`block-${block.type}`}>
      <BlockView surface={surface} block={block} error={errors[block.block_id ?? ""]} />
    </div>
  ));
}

/** The library's buttons and inputs report nothing, so the blocks that may hold them are laid out here. */
function BlockView({ surface, block, error }: { surface: string; block: Block; error?: string }): ReactNode {
  const where = { surface, blockId: block.block_id };
  switch (block.type) {
    case "section":
      return (
        <>
          <div>
            {block.text && <Text object={block.text} />}
            <div className="fields">
              {block.fields?.map((field) => (
                <Text key={field.text} object={field} />
              ))}
            </div>
          </div>
          {block.accessory && <ControlView {...where} control={block.accessory} />}
        </>
      );
    case "actions":
      return block.elements.map((control) => (
        <ControlView key={control.action_id} {...where} control={control} />
      ));
    case "context_actions":
      return block.elements.map((feedback) => (
        <FeedbackView key={feedback.action_id} surface={surface} feedback={feedback} />
      ));
    case "input":
      return (
        <fieldset aria-invalid={Boolean(error)}>
          <legend>
            {block.label.text} {block.optional && <span className="quiet">(optional)</span>}
          </legend>
          <FieldView blockId={block.block_id} label={block.label.text} field={block.element} />
          {error && <p role="alert">{error}</p>}
          {block.hint && <p className="quiet">{block.hint.text}</p>}
        </fieldset>
      );
    case "context":
      return block.elements.map((element) => <Text key={element.text} object={element} />);
    case "header":
      return <h3>{block.text.text}</h3>;
    case "table": {
      const rows = block.rows.map((row) =>
        row.map((cell) => (cell.type === "raw_text" ? literal(cell.text) : cell)),
      );
      return <StaticBlock block={{ ...block, rows }} />;
    }
    default:
      return <StaticBlock block={block} />;
  }
}
