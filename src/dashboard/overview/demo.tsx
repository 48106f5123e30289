import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { MessageView } from '../../features/messages/schemas.js';
import { order, useCampaignsUnderWay } from '../campaigns/data.js';
import { post } from '../data/api.js';
import { useResource } from '../data/resource.js';
import { useExplanation } from '../messages/data.js';
import { ActionButton } from '../ui/form.js';
import { duration } from '../words/format.js';

interface Demo {
  throttled: boolean;
}

/** Only `fairlane demo` answers at /demo. */
export function DemoPanel(): VNode | null {
  const demo = useResource<Demo>('demo');
  return demo.data ? <DemoControls {...demo.data} /> : null;
}

function DemoControls({ throttled }: Demo): VNode {
  const [reply, setReply] = useState<MessageView | undefined>(undefined);
  const campaigns = useCampaignsUnderWay(1);
  const campaign = campaigns.data?.[0];
  const isPaused = campaign?.state === 'paused';
  return (
    <section class="card demo" aria-label="Demo">
      <div class="heading">
        <div>
          <h2>Try it</h2>
          <p class="muted small" role="status">
            {reply ? <ReplyResult id={reply.id} /> : 'The provider is a mock, so nothing here reaches a phone.'}
          </p>
        </div>
        <div class="row">
          <ActionButton look="primary" does={() => post<MessageView>('demo/reply').then(setReply)}>
            Send a reply
          </ActionButton>
          {campaign && (
            <ActionButton does={() => order(campaign, isPaused ? 'resume' : 'pause')}>
              {isPaused ? 'Resume' : 'Pause'} the campaign
            </ActionButton>
          )}
          <ActionButton does={() => post('demo/throttle', { on: !throttled })}>
            {throttled ? 'Stop the throttling' : 'Make the provider throttle'}
          </ActionButton>
        </div>
      </div>
    </section>
  );
}

function ReplyResult({ id }: { id: string }): VNode {
  const { data, error } = useExplanation(id);
  if (!data) return <>{error?.message ?? 'Sending…'}</>;
  return (
    <>
      {data.message.state === 'queued' ? 'Your reply has waited' : 'Your reply waited'} <b>{duration(data.waitedMs)}</b>
      . <a href={`#/messages/${id}`}>See why</a>
    </>
  );
}
