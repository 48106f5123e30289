import { columnsOf } from '../../../core/fill.js';
import type { CampaignFile, CampaignView, RecipientReport } from '../../../features/campaigns/schemas.js';
import { ApiError, call, post, remove, withQuery } from '../../data/api.js';
import { update } from '../data.js';
import type { Plan } from './plan.js';

// Each of these is safe to repeat after a lost answer.

/** By draft, until the page is reloaded. */
const chosenFiles = new Map<string, File>();

/** The request holds nothing that the form can change, or the same key would be refused. */
export async function createDraft({ key, tenant, from }: Plan): Promise<string> {
  const body = { tenant, from, name: 'Untitled', content: { type: 'text', text: { body: 'Not written yet' } } };
  const idempotencyKey = `${key}-${tenant}-${from}`;
  return (await call<CampaignView>('v1/campaigns', { method: 'POST', body, idempotencyKey })).id;
}

const filePath = (id: string, { sheet, encoding }: Plan): string =>
  withQuery(`v1/campaigns/${id}/file`, { sheet, encoding });

export function putFile(id: string, plan: Plan, file: File, signal: AbortSignal): Promise<CampaignFile> {
  signal.throwIfAborted();
  chosenFiles.set(id, file);
  return call(filePath(id, plan), { method: 'PUT', body: file, signal });
}

export function readFile(id: string, plan: Plan, signal: AbortSignal): Promise<CampaignFile> {
  return call(filePath(id, plan), { signal });
}

function isFileGone(error: unknown): boolean {
  return error instanceof ApiError && error.status === 409 && error.issues[0]?.path === 'file';
}

/** Gives the draft this message and these recipients, in place of any that it had. */
export async function fillDraft(id: string, plan: Plan, content: CampaignView['content']): Promise<RecipientReport> {
  const { name, from, followUp, phoneColumn, country, countryColumn, sheet, encoding } = plan;
  const file = chosenFiles.get(id);
  // A browser refuses to read a chosen file that has changed since.
  await file
    ?.slice(0, 1)
    .arrayBuffer()
    .catch(() => {
      throw new Error(`${file.name} has changed since you chose it. Choose it again.`);
    });
  const used = columnsOf(content);
  const defaults = Object.fromEntries(
    Object.entries(plan.defaults).filter(([column, text]) => text.trim() && used.includes(column)),
  );
  const path = `v1/campaigns/${id}/recipients`;
  await remove(path);
  await update({ id }, { name, from, content, defaults });
  if (followUp) return post(withQuery(path, { fromCampaign: followUp.source, who: followUp.who }));

  const options = { phoneColumn, country, countryColumn, sheet, encoding, keep: plan.keep.join(',') };
  return post<RecipientReport>(withQuery(path, { ...options, fromFile: 'true' })).catch((error) => {
    // After a restart, or on another node.
    if (file && isFileGone(error)) return post(withQuery(path, options), file);
    throw error;
  });
}
