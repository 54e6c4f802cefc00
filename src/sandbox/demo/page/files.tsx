import { type ReactNode, useEffect, useState } from "react";
import type { PageMessage } from "../server-state.js";
import { Icon } from "./icons.js";
import { Modal } from "./modal.js";
import { useSession } from "./session.js";

const MAX_TEXT_BYTES = 1_000_000;
const IMAGE = /\.(png|jpe?g|gif|webp)$/i;

export function toDataUrl(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

/** Anything but a picture is shown as text, so a page that an agent wrote never runs. */
async function previewOf(url: string, name: string): Promise<ReactNode> {
  const response = await fetch(url);
  if (!response.ok) throw new Error("The file is gone");
  const blob = await response.blob();
  if (IMAGE.test(name)) return <img src={await toDataUrl(blob)} alt={name} />;
  if (blob.size > MAX_TEXT_BYTES) throw new Error("The file is too long");
  return <pre>{new TextDecoder("utf-8", { fatal: true }).decode(await blob.arrayBuffer())}</pre>;
}

function Preview({ url, name }: { url: string; name: string }): ReactNode {
  const [preview, setPreview] = useState<ReactNode>(<p className="quiet">Loading…</p>);
  useEffect(() => {
    previewOf(url, name).then(setPreview, () =>
      setPreview(<p>This file cannot be shown here. Try Download.</p>),
    );
  }, [url, name]);
  return <div className="content preview">{preview}</div>;
}

export function FileCard({ file: { id, name, size } }: { file: PageMessage["files"][number] }): ReactNode {
  const { me } = useSession();
  const [isOpen, setOpen] = useState(false);
  const url = `/files/${id}?as=${me.id}`;
  return (
    <>
      <div className="file">
        <button type="button" onClick={() => setOpen(true)}>
          <Icon name="file" />
          <b>{name}</b>
          <span>{Math.ceil(size / 1000)} kB · Open</span>
        </button>
        <a className="plain" href={url} download={name} aria-label={`Download ${name}`}>
          <Icon name="download" />
        </a>
      </div>
      {isOpen && (
        <Modal title={name} onClose={() => setOpen(false)}>
          <Preview url={url} name={name} />
          <footer>
            <a className="button" href={url} download={name}>
              Download
            </a>
          </footer>
        </Modal>
      )}
    </>
  );
}
