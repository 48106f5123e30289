import type { VNode } from 'preact';
import { withQuery } from '../data/api.js';
import { PauseButton } from '../pauses/buttons.js';
import { Trouble } from '../trouble/notices.js';
import { Page } from '../ui/layout.js';
import { Keys } from './keys.js';

export function TenantPage({ tenant }: { tenant: string }): VNode {
  const actions = (
    <div class="row">
      {['messages', 'usage', 'audit'].map((section) => (
        <a key={section} class="button" href={withQuery(`#/${section}`, { tenant })}>
          Its {section}
        </a>
      ))}
      <PauseButton tenant={tenant} lane="bulk" what="its bulk" />
      <PauseButton tenant={tenant} what={tenant} />
    </div>
  );
  return (
    <Page title={tenant} back="tenants" actions={actions}>
      <Trouble about={{ tenant }} />
      <Keys tenant={tenant} />
    </Page>
  );
}
