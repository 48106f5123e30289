import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { CreatedKey, KeyView } from '../../features/tenants/schemas.js';
import { useAction } from '../data/action.js';
import { post, remove } from '../data/api.js';
import { useResource } from '../data/resource.js';
import { Confirm } from '../ui/confirm.js';
import { ActionButton, Form, Input, Select } from '../ui/form.js';
import { Card } from '../ui/layout.js';
import { Failure, Loaded, Notice } from '../ui/states.js';
import { type Column, Table } from '../ui/table.js';
import { moment } from '../words/format.js';

const EVERY_MS = 10_000;
const ROLE_NAMES: Record<KeyView['role'], string> = { full: 'Do everything', send: 'Only send', read: 'Only read' };

function Revoke({ id, tenant, label, lastUsedAt }: KeyView): VNode {
  return (
    <Confirm
      label="Revoke"
      question={`Revoke the key ${label || id}?`}
      answer="Revoke it"
      onConfirm={() => remove(`v1/tenants/${tenant}/keys/${id}`)}
    >
      {lastUsedAt ? `It was last used at ${moment(lastUsedAt)}.` : 'It has never been used.'} Whatever uses it is
      refused from now on. Messages that it has queued are still sent.
    </Confirm>
  );
}

const COLUMNS: Column<KeyView>[] = [
  {
    title: 'Key',
    cell: ({ id, label }) => (
      <>
        <b>{label || 'No label'}</b>
        <small>{id}</small>
      </>
    ),
  },
  { title: 'It may', cell: ({ role }) => ROLE_NAMES[role] },
  { title: 'Made', cell: ({ createdAt }) => moment(createdAt) },
  { title: 'Last used', cell: ({ lastUsedAt }) => (lastUsedAt ? moment(lastUsedAt) : 'Never') },
  { title: 'Action', kind: 'action', cell: (key) => <Revoke {...key} /> },
];

export function Keys({ tenant }: { tenant: string }): VNode {
  const path = `v1/tenants/${tenant}/keys`;
  return (
    <Card title="Keys" note="To rotate one with no gap: make a new key, switch to it, then revoke the old one.">
      <Loaded from={useResource<{ data: KeyView[] }>(path, () => EVERY_MS)}>
        {({ data }) => (
          <>
            {data.length > 0 ? (
              <Table label="Keys" rows={data} columns={COLUMNS} keyOf={({ id }) => id} />
            ) : (
              <p class="muted">None has been made. A key in the tenant’s settings is not listed here.</p>
            )}
            <NewKey path={path} keys={data} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

function NewKey({ path, keys }: { path: string; keys: KeyView[] }): VNode {
  const [label, setLabel] = useState('');
  const [role, setRole] = useState('send');
  const [made, setMade] = useState<CreatedKey | undefined>(undefined);
  const action = useAction();

  async function make(): Promise<void> {
    setMade(await post<CreatedKey>(path, { label, role }));
    setLabel('');
  }

  return (
    <>
      <Form class="filters" onSubmit={() => action.run(make)}>
        <Input label="Label" placeholder="What will use it" required maxLength={100} value={label} onValue={setLabel} />
        <Select
          label="It may"
          options={Object.keys(ROLE_NAMES)}
          nameOf={(each) => ROLE_NAMES[each as KeyView['role']]}
          value={role}
          onValue={setRole}
        />
        <ActionButton action={action} look="primary">
          Make a key
        </ActionButton>
      </Form>
      <Failure error={action.error} />
      {made && (action.busy || keys.some(({ id }) => id === made.id)) && (
        <Notice tone="good" title={`Copy the key for ${made.label} now. It is never shown again.`}>
          <code class="secret">{made.key}</code>
        </Notice>
      )}
    </>
  );
}
