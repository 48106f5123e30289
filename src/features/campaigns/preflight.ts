import type { Campaign } from '../../core/campaign.js';
import { columnsOf } from '../../core/fill.js';
import type { Template } from '../../core/provider-facts.js';
import { FairlaneError, type Issue } from '../../core/refusal.js';
import type { NumberSettings } from '../../core/settings.js';
import { asObject } from '../../schema/json.js';
import type { Engine } from '../../service/engine.js';
import { templateOf } from '../../whatsapp/content.js';
import { templateIssues } from '../../whatsapp/templates.js';
import { numberFor } from '../tenants/caller.js';
import { inspectUnfilled } from './plan.js';

/**
 * Every language of the content's template or, if a column names it, of all. Undefined if none is known.
 * The provider is asked only for a template that is newer than fairlane's copy.
 */
export async function templatesFor(engine: Engine, { number, content }: Campaign): Promise<Template[] | undefined> {
  const written = templateOf(asObject(content))?.name;
  if (written === undefined) return [];
  const name = columnsOf(written).length > 0 ? undefined : written;
  const copy = await storedTemplates(engine, number, name);
  return copy?.length === 0 && name !== undefined ? engine.provider.templates(number, { name, fresh: true }) : copy;
}

async function storedTemplates(
  { settings, provider }: Engine,
  number: string,
  name: string | undefined,
): Promise<Template[] | undefined> {
  const wabaId = settings.numbers.get(number)?.wabaId;
  return wabaId === undefined ? undefined : provider.storedTemplates(wabaId, name);
}

/** What would make the campaign's rows fail one after another. */
export async function obstaclesTo(engine: Engine, campaign: Campaign): Promise<Issue[]> {
  const { tenant, content, templates = [] } = campaign;
  const number = numberFor(engine.settings, tenant, campaign.number);
  const issues: Issue[] = [];
  for (const id of inspectUnfilled(content).mediaIds) {
    if ((await engine.store.media.describe(id))?.tenant === tenant) continue;
    const message = `names the attachment ${id}, which this tenant does not have. Upload it to /v1/media first.`;
    issues.push({ path: 'content', message });
  }

  const forMarketing = engine.settings.accounts.get(number.account)?.marketingEndpoint === true;
  for (const name of new Set(templates.map((template) => template.name))) {
    const issuesWith = (listed: Template[]): Issue[] =>
      templates.flatMap((each) => (each.name === name ? templateIssues(content, each, listed, forMarketing) : []));
    const { wabaId, wabaIdIsLearnt } = number;
    if (wabaId !== undefined && !wabaIdIsLearnt)
      issues.push(...issuesWith(await listOrRefuse(engine, number, wabaId, name)));
    else issues.push(...(await confirmedIssues(engine, number, name, issuesWith)));
  }
  return [...new Map(issues.map((issue) => [issue.message, issue])).values()];
}

/** Whoever sets a wabaId asks for each start to be checked with the provider. */
function listOrRefuse({ provider }: Engine, number: NumberSettings, wabaId: string, name: string): Promise<Template[]> {
  return provider.lookUps.readTemplates(number, wabaId, name).catch(({ message }: Error) => {
    const fix = `Try again, or check the token and the wabaId of number ${number.name}.`;
    throw new FairlaneError('provider_error', `The provider did not list its templates (${message}). ${fix}`);
  });
}

/** The copy may be stale, so a fault that it shows counts only if the provider confirms it. */
async function confirmedIssues(
  engine: Engine,
  { name: from }: NumberSettings,
  name: string,
  issuesWith: (listed: Template[]) => Issue[],
): Promise<Issue[]> {
  const copy = await storedTemplates(engine, from, name);
  if (!copy || issuesWith(copy).length === 0) return [];
  const listed = await engine.provider.templates(from, { name, fresh: true });
  // A provider that lists no templates at all says nothing about this one.
  const isKnown = listed && (listed.length > 0 || (await storedTemplates(engine, from, undefined))?.length);
  return isKnown ? issuesWith(listed) : [];
}
