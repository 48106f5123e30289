import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { useAction } from '../data/action.js';
import { call } from '../data/api.js';
import { signIn } from '../data/session.js';
import { ActionButton, Form, Input } from '../ui/form.js';
import { Page } from '../ui/layout.js';
import { Failure, Notice } from '../ui/states.js';
import { Brand } from './brand.js';

export function SignInPage({ refused }: { refused: boolean }): VNode {
  const [typed, setTyped] = useState('');
  const action = useAction();

  async function submit(): Promise<void> {
    const key = typed.trim();
    if (/[^ -~]/.test(key)) throw new Error('That has characters that no key has. Copy the key again.');
    await call('v1/status', { key });
    signIn(key);
  }

  return (
    <main class="sign-in">
      <Brand />
      <Form class="card" onSubmit={() => action.run(submit)}>
        <Page title="Sign in" note="A tenant’s key shows that tenant’s messages. The admin key shows everything." />
        {refused && !action.error && <Notice tone="warn" title="That key is not valid, or no longer is." />}
        <Failure error={action.error} />
        <Input
          label="API key"
          hint="It stays in this tab, until you close it."
          type="password"
          autocomplete="current-password"
          required
          value={typed}
          onValue={setTyped}
        />
        <ActionButton action={action} look="primary">
          Sign in
        </ActionButton>
      </Form>
    </main>
  );
}
