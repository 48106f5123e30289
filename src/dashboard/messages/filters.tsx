import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { LANES, MESSAGE_STATES } from '../../core/words.js';
import { Form, Input, Select } from '../ui/form.js';
import { inWords } from '../words/format.js';

export type Filters = Record<string, string>;

interface FilterProps {
  applied: Filters;
  admin: boolean;
  onSearch(filters: Filters): void;
}

export function FilterForm({ applied, admin, onSearch }: FilterProps): VNode {
  const [typed, setTyped] = useState(applied);
  useLayoutEffect(() => setTyped(applied), [JSON.stringify(applied)]);
  const bind = (name: string) => ({
    value: typed[name] ?? '',
    onValue: (value: string) => setTyped((last) => ({ ...last, [name]: value })),
  });
  return (
    <Form class="filters" onSubmit={() => onSearch(typed)}>
      <Input label="Recipient or id" placeholder="+447700900123, a message id or a provider’s id" {...bind('find')} />
      <Select label="State" blank="Any" options={MESSAGE_STATES} nameOf={inWords} {...bind('state')} />
      <Select label="Lane" blank="Any" options={LANES} nameOf={inWords} {...bind('lane')} />
      <Input label="Number" placeholder="Any" {...bind('from')} />
      {admin && <Input label="Tenant" placeholder="Any" {...bind('tenant')} />}
      <button type="submit" class="primary">
        Search
      </button>
    </Form>
  );
}
