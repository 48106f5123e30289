import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { MessageView } from '../../features/messages/schemas.js';
import { order, useCampaignsUnderWay } from '../campaigns/data.js';
import { useAction } from '../data/action.js';
import { post } from '../data/api.js';
import { type Resource, useResource } from '../data/resource.js';
import { useExplanation } from '../messages/data.js';
import { ActionButton } from '../ui/form.js';
import { Failure } from '../ui/states.js';
import { duration } from '../words/format.js';

interface Demo {
  throttled: boolean;
}

/** Only `fairlane demo` answers at /demo. */
export function DemoPanel(): VNode | null {
  const demo = useResource<Demo>('demo');
  return demo.data ? <DemoControls demo={demo} /> : null;
}

function DemoControls({ demo }: { demo: Resource<Demo> }): VNode {
  const [reply, setReply] = useState<MessageView | undefined>(undefined);
  const campaigns = useCampaignsUnderWay(1);
  const action = useAction();
  const campaign = campaigns.data?.[0];
  const isPaused = campaign?.state === 'paused';
  const throttled = demo.data?.throttled;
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
          <ActionButton action={action} look="primary" does={() => post<MessageView>('demo/reply').then(setReply)}>
            Send a reply
          </ActionButton>
          {campaign && (
            <ActionButton action={action} does={() => order(campaign, isPaused ? 'resume' : 'pause')}>
              {isPaused ? 'Resume' : 'Pause'} the campaign
            </ActionButton>
          )}
          <ActionButton action={action} does={() => post('demo/throttle', { on: !throttled }).then(demo.reload)}>
            {throttled ? 'Stop the throttling' : 'Make the provider throttle'}
          </ActionButton>
        </div>
      </div>
      <Failure error={action.error} />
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
