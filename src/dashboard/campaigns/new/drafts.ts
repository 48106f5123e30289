import type { CampaignRequest, CampaignView, RecipientReport } from '../../../features/campaigns/schemas.js';
import { post, remove, withQuery } from '../../data/api.js';
import { fileOptionsOf, type Plan, requestOf } from './plan.js';

function upload({ id }: CampaignView, plan: Plan, dryRun?: 'true'): Promise<RecipientReport> {
  return post(withQuery(`v1/campaigns/${id}/recipients`, { ...fileOptionsOf(plan), dryRun }), plan.file);
}

/** A draft that stays behind sends nothing, so failing to delete one must not hide the result or the real error. */
const discard = ({ id }: CampaignView): Promise<unknown> => remove(`v1/campaigns/${id}`).catch(() => {});

/** A dry run needs a draft, which lives only as long as the run. */
async function dryRun(request: CampaignRequest, plan: Plan): Promise<RecipientReport> {
  const draft = await post<CampaignView>('v1/campaigns', request);
  return upload(draft, plan, 'true').finally(() => discard(draft));
}

/** The server reads the file, so that the columns on offer are the ones that it will find. */
export function survey(plan: Plan): Promise<RecipientReport> {
  const content = { type: 'text', text: { body: 'Never sent' } };
  return dryRun({ tenant: plan.tenant, from: plan.from, name: 'File check', content }, plan);
}

export const check = (plan: Plan): Promise<RecipientReport> => dryRun(requestOf(plan), plan);

export async function filledDraft(plan: Plan): Promise<CampaignView> {
  const draft = await post<CampaignView>('v1/campaigns', requestOf(plan));
  try {
    await upload(draft, plan);
    return draft;
  } catch (error) {
    await discard(draft);
    throw error;
  }
}
