import { inWords } from './format.js';

type Words = [name: string, fix?: string];

const SEE_MANAGER = 'WhatsApp Manager says why, and how to appeal.';
const SEE_TIMELINE = 'A message’s timeline has the provider’s own words.';
const LIFTS_ITSELF = 'This passes by itself, usually within minutes.';
const LEAVE_IT = 'Sending it again would end the same way.';

/** Why a message failed or was skipped. */
const ENDINGS: Record<string, Words> = {
  window_closed: [
    'Over 24 hours since the customer wrote',
    'Send a template, or give the message one as its fallback.',
  ],
  not_on_whatsapp: ['Not on WhatsApp', 'Check the phone number, or reach the person another way.'],
  marketing_limit: ['Meta limits marketing to this person', 'Do not send it again soon: Meta penalises that.'],
  marketing_experiment: ['Meta withholds marketing from this person', LEAVE_IT],
  blocked_by_business: ['The business has blocked this person', 'Unblock them first.'],
  country_restricted: ['The account may not message this country', SEE_MANAGER],
  sent_to_self: ['Addressed to the sending number', LEAVE_IT],
  not_on_allow_list: ['Not a recipient of this test number', 'Add them to its list in Meta’s app dashboard.'],
  phone_number_needed: ['It cannot go to a user id', 'Send it to the person’s phone number.'],
  thread_not_owned: ['Another app has the conversation', 'Retry once that app has handed it back.'],
  identity_changed: ['The person’s identity has changed', 'Confirm who they are, then send a new message.'],
  message_unavailable: ['The person’s message is unavailable', LEAVE_IT],
  group_unavailable: ['The group is empty, unknown or suspended', 'Check the group.'],
  template_not_found: ['No such approved template', 'Check its name and language, and that Meta has approved it.'],
  template_disabled: ['Meta has disabled the template', 'Use another template.'],
  template_unavailable: ['The marketing endpoint cannot use the template', 'Use another template.'],
  template_parameters: ['The parameters do not fit the template', 'Give one for each of its placeholders.'],
  test_template: ['The template is only for test numbers', 'Use a template of your own.'],
  flow_blocked: ['The template’s flow is blocked', 'Repair the flow’s endpoint, then retry.'],
  marketing_endpoint_needed: ['It needs the marketing endpoint', 'Turn on marketingEndpoint in the settings.'],
  not_marketing: ['The template is not marketing', 'Turn off marketingEndpoint in the settings.'],
  text_too_long: ['The text is too long', 'Shorten the parameters.'],
  policy_violation: ['The content breaks a policy of Meta’s', 'Change the content.'],
  invalid_parameter: ['A field of the message is wrong', SEE_TIMELINE],
  missing_parameter: ['A field of the message is missing', SEE_TIMELINE],
  unsupported_type: ['Meta does not know this type of message', LEAVE_IT],
  media_unusable: ['Meta cannot use the attachment', 'Check its link, type and size.'],
  too_large: ['The message is too large', 'Send a smaller one.'],
  payments_terms: ['The payments terms are not accepted', 'Accept them in WhatsApp Manager, then retry.'],
  direct_send_blocked: ['The account may not use Direct Send', 'Send a template.'],
  provider_refused: ['The provider refused it', SEE_TIMELINE],
  provider_error: ['The provider had a fault', 'Retry once it has recovered.'],
  attempts_spent: ['Every attempt failed', 'Retry once the provider has recovered.'],
  throttled: ['The provider asked for a slower pace', 'Retry it.'],
  invalid_message: ['It cannot be sent as it was stored', 'Send a new message.'],
  expired: ['Its deadline passed', 'Retry it if it is still of use.'],
  cancelled: ['Cancelled'],
  taken_over: ['A person took the conversation over'],
  opted_out: ['The person has opted out'],
  frequency_cap: ['The person had marketing too recently'],
  caller_timeout: ['Its caller stopped waiting'],
};

/** Why the provider holds messages back. */
const HOLDS: Record<string, Words> = {
  token_expired: ['The access token is not valid', 'Put a new token in the settings, and reload them.'],
  permission_missing: ['The token lacks a permission', 'Grant it whatsapp_business_messaging.'],
  account_restricted: ['Meta has restricted the account', SEE_MANAGER],
  account_locked: ['Meta has locked the account', SEE_MANAGER],
  account_throttled: ['The account has made too many calls', LIFTS_ITSELF],
  payment_problem: ['The payment method does not work', 'Mend it in WhatsApp Manager.'],
  number_deleted: ['The number has been deleted', 'Check its phoneNumberId in the settings.'],
  number_not_found: ['Meta does not know the number', 'Check its phoneNumberId, and the token’s access to it.'],
  number_not_registered: ['The number is not registered', 'Register it with the Cloud API.'],
  display_name_needed: ['The number has no approved display name', 'Have one approved in WhatsApp Manager.'],
  maintenance: ['Meta is doing maintenance', LIFTS_ITSELF],
  messaging_limit: ['Meta is limiting the number', 'Check its quality rating, and send less marketing.'],
  outreach_restricted: ['Meta allows only replies', SEE_MANAGER],
  templates_restricted: ['Meta has restricted the templates', 'Correct their categories in WhatsApp Manager.'],
  template_paused: ['Meta has paused the template', 'Wait, or unpause it in WhatsApp Manager.'],
  template_syncing: ['The template is not ready yet', LIFTS_ITSELF],
  flow_throttled: ['The template’s flow is throttled', 'Repair the flow’s endpoint.'],
  bad_endpoint: ['Something other than Meta is answering', 'Check the account’s baseUrl, and any proxy.'],
  outage: ['The provider is down or out of reach', 'Check the network, and Meta’s status page.'],
  held_for_quality_assessment: ['Meta is judging the template’s quality first'],
};

const REASONS = new Map(Object.entries({ ...ENDINGS, ...HOLDS }));

export const ENDING_REASONS = Object.keys(ENDINGS);

export const isReason = (word: string): boolean => REASONS.has(word);

/** A message's `reason` or a hold's `cause` in plain words, and what to do about it. */
export function reasonOf(reason: string): { name: string; fix: string | undefined } {
  const [name, fix] = REASONS.get(reason) ?? [inWords(reason)];
  return { name, fix };
}
