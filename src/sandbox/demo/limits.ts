/** What one message from the page may carry. The count is Slack's; the size is the demo's own. */
export const MAX_FILES = 10;
export const MAX_ATTACHED_MB = 20;
