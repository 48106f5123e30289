import type { VNode } from 'preact';
import type { Status } from '../../monitor/schemas/status.js';
import type { Address } from '../data/address.js';
import { CampaignPage } from './detail.js';
import { CampaignsPage } from './list.js';
import { NewCampaignPage } from './new/page.js';

export function CampaignsSection({ address, status }: { address: Address; status: Status }): VNode {
  const { id, query } = address;
  const { caller } = status;
  if (id === 'new') return <NewCampaignPage key={JSON.stringify(query)} query={query} caller={caller} />;
  return id ? <CampaignPage key={id} id={id} /> : <CampaignsPage address={address} caller={caller} />;
}
