import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { CampaignPreview } from '../../features/campaigns/schemas.js';
import type { MessageView } from '../../features/messages/schemas.js';
import { useAction } from '../data/action.js';
import { call, withQuery } from '../data/api.js';
import { useResource } from '../data/resource.js';
import { randomId } from '../data/session.js';
import { ContentSample } from '../messages/content.js';
import { ActionButton, Form, Input, UnlessReadOnly } from '../ui/form.js';
import { Card } from '../ui/layout.js';
import { Notice } from '../ui/states.js';
import { STATE_TONES } from '../words/names.js';
import { reasonOf } from '../words/reasons.js';
import { Bubble } from './bubble.js';
import { FormFailure } from './form.js';

const TEST_EVERY_MS = 1000;

/** The message of any row of the file. */
export function RowPreview({ id, mayTest }: { id: string; mayTest: boolean }): VNode {
  const [row, setRow] = useState<string | undefined>(undefined);
  const { data, error } = useResource<CampaignPreview>(withQuery(`v1/campaigns/${id}/preview`, { row }));
  // The last one stays while the next is fetched, so that the buttons below it do not move.
  const last = useRef(data);
  last.current = error ? undefined : (data ?? last.current);
  const shown = last.current;
  return (
    <Card title="Message" note={shown && `Row ${shown.row}, to ${shown.to}`}>
      <div class="inline-form">
        <Input label="Row" type="number" min={1} value={row ?? String(shown?.row ?? '')} onValue={setRow} />
        <button type="button" aria-disabled={!data && !error} onClick={() => setRow(shown?.next?.toString())}>
          {shown?.next === null || error ? 'First' : 'Next'}
        </button>
      </div>
      <FormFailure error={error} />
      {shown && (shown.preview ? <Bubble preview={shown.preview} /> : <ContentSample content={shown.content} />)}
      <UnlessReadOnly>{mayTest && shown && <TestForm id={id} row={shown.row} />}</UnlessReadOnly>
    </Card>
  );
}

function TestForm({ id, row }: { id: string; row: number }): VNode {
  const action = useAction();
  const [to, setTo] = useState('');
  const [sent, setSent] = useState<MessageView | undefined>(undefined);
  const attempt = useRef(randomId());

  async function send(): Promise<void> {
    // The key changes only once an answer has come, so a try after a lost one sends nothing more.
    const idempotencyKey = `${attempt.current}-${row}-${to.replace(/\W/g, '')}`;
    setSent(undefined);
    setSent(await call<MessageView>(`v1/campaigns/${id}/test`, { method: 'POST', body: { to, row }, idempotencyKey }));
    attempt.current = randomId();
  }

  return (
    <Form class="stack tight" onSubmit={() => action.run(send)}>
      <div class="inline-form">
        <Input label="Your number" type="tel" required placeholder="+44 7700 900123" value={to} onValue={setTo} />
        <ActionButton action={action}>Send a test</ActionButton>
      </div>
      <FormFailure error={action.error} />
      {sent && <TestOutcome key={sent.id} sent={sent} />}
    </Form>
  );
}

function TestOutcome({ sent }: { sent: MessageView }): VNode {
  const mayChange = ({ state }: MessageView): boolean => !['read', 'failed', 'skipped'].includes(state);
  const { data = sent } = useResource<MessageView>(`v1/messages/${sent.id}`, (message) =>
    mayChange(message) ? TEST_EVERY_MS : undefined,
  );
  const { id, to, state, reason } = data;
  return (
    <Notice tone={STATE_TONES[state]} title={`Test to ${to}: ${state}`}>
      {reason && `${reasonOf(reason).name}. `}
      <a href={`#/messages/${id}`}>Details</a>
    </Notice>
  );
}
