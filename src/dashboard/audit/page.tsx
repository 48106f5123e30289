import type { VNode } from 'preact';
import type { AuditEntry } from '../../features/audit/schemas.js';
import type { Page as Listing } from '../../schema/common.js';
import { type Address, goTo } from '../data/address.js';
import { withQuery } from '../data/api.js';
import { useResource } from '../data/resource.js';
import { useStatus } from '../data/status.js';
import { Input } from '../ui/form.js';
import { Page } from '../ui/layout.js';
import { Pager } from '../ui/pager.js';
import { QueryForm } from '../ui/query-form.js';
import { Empty, Loaded } from '../ui/states.js';
import { type Column, Table } from '../ui/table.js';
import { inWords, moment } from '../words/format.js';
import { plain } from '../words/plain.js';

const EVERY_MS = 10_000;
const SECTION_OF_PREFIX = new Map(Object.entries({ msg: 'messages', cmp: 'campaigns' }));

/** `cancelMessages` becomes `Cancel messages`. */
const spaced = (name: string): string => inWords(name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`));

function What({ action, target }: AuditEntry): VNode {
  const section = SECTION_OF_PREFIX.get(target?.split('_')[0] ?? '');
  return (
    <>
      <b>{spaced(action)}</b>
      {target && <small>{section ? <a href={`#/${section}/${target}`}>{target}</a> : target}</small>}
    </>
  );
}

function whoOf({ admin, key, keyLabel }: AuditEntry): string {
  if (key === null) return 'A signal, or the host program';
  if (admin) return 'The admin';
  return key === 'key' ? 'The key in the tenant’s settings' : `The key ${keyLabel || key}`;
}

function detailsOf({ details }: AuditEntry): string {
  return Object.entries(details)
    .map(([field, value]) => plain(`${spaced(field)}: ${[value].flat().join(', ')}.`))
    .join(' ');
}

function columnsFor(admin: boolean): (Column<AuditEntry> | false)[] {
  return [
    { title: 'What', cell: (entry) => <What {...entry} /> },
    { title: 'Who', cell: whoOf },
    admin && { title: 'Tenant', cell: ({ tenant }) => tenant },
    { title: 'When', cell: ({ at }) => moment(at) },
    { title: 'Details', kind: 'wide', cell: detailsOf },
  ];
}

export function AuditPage({ address }: { address: Address }): VNode {
  const { admin } = useStatus().caller;
  const { tenant, cursor } = address.query;
  const log = useResource<Listing<AuditEntry>>(withQuery('v1/audit', { tenant, cursor }), () => EVERY_MS);
  return (
    <Page title="Audit log" note="Who changed or stopped what, newest first.">
      {admin && (
        <QueryForm
          applied={address.query}
          label="Show"
          onSubmit={(typed) => goTo(withQuery('#/audit', { tenant: typed.tenant }))}
        >
          {(bind) => <Input label="Tenant" placeholder="Any" {...bind('tenant')} />}
        </QueryForm>
      )}
      <Loaded from={log}>
        {({ data, next }) => (
          <>
            <div class="card">
              {data.length > 0 ? (
                <Table label="Audit log" rows={data} columns={columnsFor(admin)} keyOf={({ id }) => id} />
              ) : (
                <Empty icon="audit" title="Nothing yet">
                  Pauses, cancellations, retries, keys and changes of settings are listed here.
                </Empty>
              )}
            </div>
            <Pager address={address} next={next} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
