import { WebAPIPlatformError } from "@slack/web-api";
import { expect, test } from "vitest";
import { troubleOf } from "../../src/slack/errors.js";

/** What Slack's reference lists for every method, and for those that post, edit, react, share, join and open. */
const DOCUMENTED = {
  throttled: "ratelimited rate_limited message_limit_exceeded",
  unclear: `internal_error fatal_error service_unavailable request_timeout update_failed file_update_failed
    org_login_required team_added_to_org accesslimited two_factor_setup_required invalid_auth not_authed
    token_revoked token_expired account_inactive not_allowed_token_type`,
  blocks: "invalid_blocks invalid_blocks_format block_mismatch msg_blocks_too_long msg_too_long",
  gone: "message_not_found thread_not_found cannot_reply_to_message",
  unreachable: `not_in_channel channel_not_found invalid_channel is_archived is_inactive messages_tab_disabled
    posting_to_channel_denied restricted_action restricted_action_non_threadable_channel
    restricted_action_read_only_channel restricted_action_thread_locked restricted_action_thread_only_channel
    ekm_access_denied enterprise_is_restricted missing_scope no_permission team_access_not_granted team_not_found`,
  refused: `access_denied deprecated_endpoint method_deprecated invalid_arguments invalid_arg_name invalid_array_arg
    invalid_charset invalid_form_data invalid_post_type missing_post_type no_text invalid_metadata_format
    invalid_metadata_schema metadata_too_large metadata_must_be_sent_from_app slack_connect_canvas_sharing_blocked
    slack_connect_file_link_sharing_blocked slack_connect_lists_sharing_blocked too_many_contact_cards
    cant_update_message edit_window_closed cant_delete_message compliance_exports_prevent_deletion
    user_not_in_channel already_reacted not_reactable too_many_emoji too_many_reactions file_not_found
    file_uploads_disabled file_type_not_allowed storage_limit_reached too_many_members user_not_found
    user_not_visible user_disabled method_not_supported_for_channel_type expired_trigger_id view_too_large`,
};

test.each(Object.entries(DOCUMENTED))("these errors count as %s", (trouble, codes) => {
  const others = codes
    .split(/\s+/)
    .filter((error) => troubleOf(new WebAPIPlatformError({ ok: false, error })) !== trouble);
  expect(others).toEqual([]);
});
