import { useState } from "react";

// Session storage belongs to one tab, so two windows can be two people.

export function recall<T>(key: string): T | undefined {
  return JSON.parse(sessionStorage.getItem(key) ?? "null") ?? undefined;
}

export function remember(key: string, value: unknown): void {
  sessionStorage.removeItem(key);
  try {
    if (value !== undefined) sessionStorage.setItem(key, JSON.stringify(value));
  } catch {
    // Large attachments pass the quota. They can still be sent, but do not outlast a reload.
  }
}

/** State that outlasts a reload. `key` must not change while the component is mounted. */
export function useStored<T>(key: string, initial: T): [T, (change: (current: T) => T) => void] {
  const [value, setValue] = useState(() => recall<T>(key) ?? initial);
  const update = (change: (current: T) => T): void =>
    setValue((current) => {
      const next = change(current);
      remember(key, next);
      return next;
    });
  return [value, update];
}
