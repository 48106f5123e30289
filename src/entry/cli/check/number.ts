import type { NumberDetails } from '../../../whatsapp/health.js';
import { count } from '../output/figures.js';
import { type Finding, ok, problem, warning } from './finding.js';
import { findingOfFailure, type Inquiry } from './inquiry.js';

const SEE_MANAGER = 'WhatsApp Manager shows the cause and the way to appeal.';

/** Only reads: nothing is sent. Without a first answer, the other look-ups would only fail in the same way. */
export async function checkNumber(inquiry: Inquiry): Promise<Finding[]> {
  const details = await inquiry.details().catch(findingOfFailure);
  if ('level' in details) return [details];
  const findings = [standing, quality, throughput, messagingLimit, health, webhooks].flatMap(
    (rule) => rule(details, inquiry) ?? [],
  );
  return findings.concat(await businessAccount(details, inquiry).catch(findingOfFailure));
}

function standing({ isConnected, status = 'not stated', displayName = 'no display name' }: NumberDetails): Finding {
  if (isConnected) return ok(`The token works, and the number is connected (${displayName}).`);
  return problem(
    `The token works, but the number’s status is ${status}.`,
    'Register or restore it in WhatsApp Manager.',
  );
}

function quality({ facts }: NumberDetails): Finding | undefined {
  const rating = facts.quality === 'red' ? 'low' : facts.quality === 'yellow' ? 'medium' : undefined;
  return (
    rating && warning(`Its quality rating is ${rating}.`, 'People block or report it. Review the recent campaigns.')
  );
}

function throughput({ facts: { rate } }: NumberDetails, { number }: Inquiry): Finding {
  const path = `numbers.${number.name}.rate`;
  if (rate === null) return warning('The provider states no known throughput level.', `Confirm ${path} yourself.`);
  const allows = `Its throughput level allows ${count(rate)} a second`;
  if (!number.rateIsSet) return ok(`${allows}, and fairlane follows it.`);
  const says = `${allows}, and rate is ${count(number.rate)}.`;
  return number.rate > rate ? problem(says, `Set ${path} to ${rate}, or leave it out.`) : ok(says);
}

function messagingLimit({ facts: { messagingLimit: limit } }: NumberDetails, { settings, number }: Inquiry): Finding {
  if (limit === null) return ok('The provider states no messaging limit.');
  const configured = settings.accounts.get(number.account)?.dailyRecipients;
  const theirs = `The messaging limit is ${count(limit)} people a day`;
  if (configured === undefined) return ok(`${theirs}, and fairlane follows it.`);
  const says = `${theirs}, and dailyRecipients is ${count(configured)}.`;
  const fix = `Set accounts.${number.account}.dailyRecipients to ${limit}, or leave it out.`;
  return configured > limit ? problem(says, fix) : ok(says);
}

function health({ impediments }: NumberDetails): Finding[] {
  if (impediments.length === 0) return [ok('The provider reports nothing that limits sending.')];
  return impediments.map(({ entity, blocks, details }) =>
    (blocks ? problem : warning)(
      `Sending is ${blocks ? 'blocked' : 'limited'} for the ${entity}.`,
      details.join(' ') || SEE_MANAGER,
    ),
  );
}

function webhooks({ callbacks }: NumberDetails, { settings, number }: Inquiry): Finding {
  const app = settings.accounts.get(number.account)?.app;
  const unless = 'Otherwise replies get their lane only through POST /v1/inbound, and no statuses arrive.';
  if (!app) return warning('No app is configured, so fairlane takes no webhooks.', `Add one under apps. ${unless}`);
  const path = `/webhooks/${app}`;
  const target = withoutSecrets(callbacks.override ?? callbacks.app);
  if (target?.endsWith(path)) return ok(`Webhooks go to ${target}.`);
  if (callbacks.override) {
    const fix = `Remove the override, and list its URL under \`forward\`. ${unless}`;
    return warning(`A callback override sends this number’s webhooks to ${target}, which bypasses fairlane.`, fix);
  }
  const says = target ? `The app’s webhooks go to ${target}.` : 'The app has no webhook URL.';
  return warning(says, `Point the app at fairlane’s ${path}. ${unless}`);
}

function withoutSecrets(url: string | undefined): string | undefined {
  if (url === undefined || !URL.canParse(url)) return url;
  const { origin, pathname } = new URL(url);
  return origin + pathname;
}

async function businessAccount({ facts }: NumberDetails, inquiry: Inquiry): Promise<Finding[]> {
  const { name, wabaId = facts.wabaId, tenants } = inquiry.number;
  if (!wabaId) return [warning('The subscription and templates were not checked.', `Set numbers.${name}.wabaId.`)];
  const findings = [
    (await inquiry.isSubscribed(wabaId))
      ? ok('An app is subscribed to the business account.')
      : problem(
          'No app is subscribed to the business account, so no webhooks come.',
          `Call POST /${wabaId}/subscribed_apps.`,
        ),
  ];
  const critical = new Set(tenants.flatMap((tenant) => inquiry.settings.tenants.get(tenant)?.criticalTemplates ?? []));
  for (const template of critical)
    findings.push(await criticalTemplate(inquiry, wabaId, template).catch(findingOfFailure));
  return findings;
}

async function criticalTemplate(inquiry: Inquiry, wabaId: string, name: string): Promise<Finding> {
  const versions = await inquiry.template(wabaId, name);
  const subject = `The critical template ${name}`;
  if (versions.length === 0) return problem(`${subject} does not exist.`, 'Create it, or correct criticalTemplates.');
  const unusable = versions.filter(({ status }) => status !== 'approved');
  if (unusable.length === 0)
    return ok(`${subject} is approved in ${versions.map(({ language }) => language).join(', ')}.`);
  const says = `${subject} is ${unusable.map(({ status, language }) => `${status.toUpperCase()} in ${language}`).join(', ')}.`;
  return (unusable.length < versions.length ? warning : problem)(says, SEE_MANAGER);
}
