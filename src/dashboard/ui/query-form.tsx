import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { Form } from './form.js';

type Query = Record<string, string>;
type Bind = (name: string) => { value: string; onValue(value: string): void };

interface QueryFormProps {
  /** What the page's address holds. The fields follow it. */
  applied: Query;
  label: string;
  onSubmit(typed: Query): void;
  children(bind: Bind): ComponentChildren;
}

export function QueryForm({ applied, label, onSubmit, children }: QueryFormProps): VNode {
  const [typed, setTyped] = useState(applied);
  useLayoutEffect(() => setTyped(applied), [JSON.stringify(applied)]);
  const bind: Bind = (name) => ({
    value: typed[name] ?? '',
    onValue: (value) => setTyped((last) => ({ ...last, [name]: value })),
  });
  return (
    <Form class="filters" onSubmit={() => onSubmit(typed)}>
      {children(bind)}
      <button type="submit" class="primary">
        {label}
      </button>
    </Form>
  );
}
