import { parseId } from '../../core/ids.js';
import { invalid } from '../../core/refusal.js';
import type { CampaignRef } from '../campaigns/queries/records.js';
import { type Caller, notFound } from '../tenants/caller.js';
import type { MessageRef } from './queries/single.js';

const refTo =
  (prefix: 'msg' | 'cmp', what: string) =>
  ({ tenant }: Caller, text: string): MessageRef & CampaignRef => {
    const id = parseId(prefix, String(text));
    if (id === undefined) throw notFound(what);
    return { id, tenant };
  };

export const messageRef = refTo('msg', 'message');
export const campaignRef = refTo('cmp', 'campaign');

export function idIn(path: string, prefix: 'msg' | 'cmp', text: string | undefined): number | undefined {
  const id = text === undefined ? undefined : parseId(prefix, text);
  if (text === undefined || id !== undefined) return id;
  throw invalid([{ path, message: `is not one that fairlane gave out. Those start with ${prefix}_.` }]);
}
