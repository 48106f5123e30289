import type { Campaign } from '../../core/campaign.js';
import { FairlaneError, type Issue } from '../../core/refusal.js';
import type { NumberSettings } from '../../core/settings.js';
import { endpointFor } from '../../runtime/context.js';
import type { Engine } from '../../service/engine.js';
import { type Definition, readTemplatePage, templateIssues, templateListing } from '../../whatsapp/templates.js';
import { numberFor } from '../tenants/caller.js';
import { inspectUnfilled } from './plan.js';

const LOOK_UP_TIMEOUT_MS = 10_000;
const MAX_PAGES = 30;

/** What would make the campaign's rows fail one after another. It throws if the provider cannot be asked. */
export async function obstaclesTo(engine: Engine, campaign: Campaign): Promise<Issue[]> {
  const { tenant, content, templates = [] } = campaign;
  const number = numberFor(engine.settings, tenant, campaign.number);
  const issues: Issue[] = [];
  for (const id of inspectUnfilled(content).mediaIds) {
    if ((await engine.store.media.describe(id))?.tenant === tenant) continue;
    const message = `names the attachment ${id}, which this tenant does not have. Upload it to /v1/media first.`;
    issues.push({ path: 'content', message });
  }
  if (number.wabaId === undefined) return issues;

  const forMarketing = engine.settings.accounts.get(number.account)?.marketingEndpoint === true;
  const listings = new Map<string, Definition[]>();
  for (const template of templates) {
    const listed = listings.get(template.name) ?? (await lookUpTemplate(engine, number, number.wabaId, template.name));
    listings.set(template.name, listed);
    issues.push(...templateIssues(content, template, listed, forMarketing));
  }
  return [...new Map(issues.map((issue) => [issue.message, issue])).values()];
}

/** Every language of one template. */
export async function lookUpTemplate(
  engine: Pick<Engine, 'graph' | 'settings'>,
  number: NumberSettings,
  wabaId: string,
  name: string,
): Promise<Definition[]> {
  const found: Definition[] = [];
  let after: string | undefined;
  for (let pages = 0; pages === 0 || (after !== undefined && pages < MAX_PAGES); pages++) {
    const page = await engine.graph
      .call(endpointFor(engine.settings, number), templateListing(wabaId, name, after), LOOK_UP_TIMEOUT_MS)
      .then(
        ({ body }) => readTemplatePage(body),
        (error: Error) => ({ fault: error.message }),
      );
    if ('fault' in page) {
      const fix = `Try again, or check the token and the wabaId of number ${number.name}.`;
      throw new FairlaneError('provider_error', `The provider did not list its templates (${page.fault}). ${fix}`);
    }
    found.push(...page.definitions.filter((each) => each.name === name));
    after = page.after;
  }
  return found;
}
