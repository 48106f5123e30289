import type { Campaign } from '../../core/campaign.js';
import { columnsOf, compileContent } from '../../core/fill.js';
import { FairlaneError } from '../../core/refusal.js';
import { checker } from '../../schema/checker.js';
import type { Service } from '../../service/service.js';
import { campaignRef } from '../messages/refs.js';
import type { MessageView } from '../messages/schemas.js';
import { sendTest } from '../messages/send.js';
import type { Caller } from '../tenants/caller.js';
import { templatesFor } from './preflight.js';
import { type CampaignPreview, PreviewQuery, TestRequest } from './schemas.js';
import { previewWith } from './wording.js';

const checkQuery = checker(PreviewQuery);
const checkTest = checker(TestRequest);

export async function previewCampaign(
  { engine, store }: Service,
  caller: Caller,
  id: string,
  input?: PreviewQuery,
): Promise<CampaignPreview> {
  const { row } = checkQuery(input ?? {});
  const ref = campaignRef(caller, id);
  const campaign = await store.campaigns.find(ref);
  const found = await store.campaigns.rowAt({ ...ref, row });
  if (!found) throw noRows();
  const { values, ...place } = found;
  const content = filled(campaign, values);
  return { ...place, content, preview: previewWith((await templatesFor(engine, campaign)) ?? [], content) };
}

/** It goes as a single message, so the campaign's schedule and counts have no part in it. */
export async function testCampaign(
  service: Service,
  caller: Caller,
  id: string,
  input: TestRequest,
): Promise<MessageView> {
  const { to, row, idempotencyKey } = checkTest(input);
  const ref = campaignRef(caller, id);
  const campaign = await service.store.campaigns.find(ref);
  const found = await service.store.campaigns.rowAt({ ...ref, row });
  if (!found && columnsOf(campaign.content).length > 0) throw noRows();
  const { tenant, number: from } = campaign;
  const request = {
    tenant,
    from,
    to,
    content: filled(campaign, found?.values ?? []),
    idempotencyKey,
    metadata: { testOf: id },
  };
  return (await sendTest(service, caller, request))[0] as MessageView;
}

function filled({ content }: Campaign, values: string[]): CampaignPreview['content'] {
  return JSON.parse(compileContent(content)(values));
}

function noRows(): FairlaneError {
  return new FairlaneError('conflict', 'The campaign has no recipients to fill its content from. Add some.');
}
