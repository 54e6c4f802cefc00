import { useEffect } from "react";

/**
 * Gives focus back to whatever had it when the component appeared. The app may have redrawn that button
 * since, or a reload may have lost it, so next come its message, `fallback` and the pane in front.
 */
export function useReturnFocus(fallback?: string): void {
  useEffect(() => {
    const opener = document.activeElement;
    const message = opener?.closest("article");
    return () => {
      const others = [fallback, ".thread", "main"].map(
        (selector) => selector && document.querySelector(selector),
      );
      for (const candidate of [opener, message, ...others]) {
        if (document.activeElement !== document.body) return;
        if (candidate instanceof HTMLElement) candidate.focus({ preventScroll: true });
      }
    };
  }, [fallback]);
}
