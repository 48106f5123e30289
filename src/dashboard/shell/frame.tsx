import type { VNode } from 'preact';
import type { Status } from '../../monitor/schemas/status.js';
import { AuditPage } from '../audit/page.js';
import { CampaignsSection } from '../campaigns/section.js';
import { type Address, useAddress } from '../data/address.js';
import { useResource } from '../data/resource.js';
import { signOut } from '../data/session.js';
import { StatusContext } from '../data/status.js';
import { MessagePage } from '../messages/detail.js';
import { MessagesPage } from '../messages/search.js';
import { NumbersPage } from '../numbers/page.js';
import { OverviewPage } from '../overview/page.js';
import { TenantPage } from '../tenants/detail.js';
import { TenantsPage } from '../tenants/page.js';
import { Icon } from '../ui/icon.js';
import { Contained, Loaded } from '../ui/states.js';
import { UsagePage } from '../usage/page.js';
import { inWords } from '../words/format.js';
import { Announcements } from './announcements.js';
import { Brand } from './brand.js';

const SECTIONS = ['overview', 'campaigns', 'messages', 'numbers', 'tenants', 'usage', 'audit'] as const;
type Section = (typeof SECTIONS)[number];

const STATUS_EVERY_MS = 2000;

function pageAt(section: Section, address: Address, status: Status): VNode {
  const { id } = address;
  switch (section) {
    case 'overview':
      return <OverviewPage status={status} />;
    case 'campaigns':
      return <CampaignsSection address={address} status={status} />;
    case 'messages':
      return id ? <MessagePage key={id} id={id} /> : <MessagesPage address={address} />;
    case 'numbers':
      return <NumbersPage status={status} />;
    case 'tenants':
      return id ? <TenantPage key={id} tenant={id} /> : <TenantsPage status={status} />;
    case 'usage':
      return <UsagePage address={address} />;
    case 'audit':
      return <AuditPage address={address} />;
  }
}

export function Frame(): VNode {
  const address = useAddress();
  const status = useResource<Status>('v1/status?history=true', () => STATUS_EVERY_MS);
  const caller = status.data?.caller;
  const sections = SECTIONS.filter((section) => section !== 'tenants' || caller?.admin);
  const current = sections.find((section) => section === address.section) ?? 'overview';
  return (
    <div class="frame">
      <header class="side">
        <Brand />
        <nav class="sections" aria-label="Sections">
          {sections.map((section) => (
            <a key={section} href={`#/${section}`} aria-current={section === current ? 'page' : undefined}>
              <Icon name={section} />
              {inWords(section)}
            </a>
          ))}
        </nav>
        <div class="who">
          <div>
            <b>{caller && (caller.tenant ?? 'Admin')}</b>
            {caller?.role === 'read' && <small>Read only</small>}
          </div>
          <button type="button" class="quiet" onClick={() => signOut()}>
            Sign out
          </button>
        </div>
      </header>
      <main>
        <Contained key={`${current}/${address.id}`}>
          <StatusContext value={status.data}>
            <Loaded from={status}>{(data) => pageAt(current, address, data)}</Loaded>
          </StatusContext>
        </Contained>
      </main>
      <Announcements />
    </div>
  );
}
