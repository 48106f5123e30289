import type { VNode } from 'preact';
import type { Status } from '../../monitor/schemas/status.js';
import type { Address } from '../data/address.js';
import { CampaignPage } from './detail.js';
import { CampaignsPage } from './list.js';
import { NewCampaignPage } from './new/page.js';

export function CampaignsSection({ address, status }: { address: Address; status: Status }): VNode {
  const { id } = address;
  if (id === 'new') return <NewCampaignPage caller={status.caller} />;
  return id ? <CampaignPage key={id} id={id} /> : <CampaignsPage address={address} admin={status.caller.admin} />;
}
