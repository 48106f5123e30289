import { parseId } from '../../core/ids.js';
import { type Caller, notFound } from '../tenants/caller.js';
import type { CampaignRef } from './queries/records.js';

export function campaignRef({ tenant }: Caller, text: string): CampaignRef {
  const id = parseId('cmp', String(text));
  if (id === undefined) throw notFound('campaign');
  return { id, tenant };
}
