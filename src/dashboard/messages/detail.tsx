import type { VNode } from 'preact';
import type { Explanation } from '../../monitor/schemas/explanation.js';
import { Trouble } from '../trouble/notices.js';
import { Card, Facts, Page } from '../ui/layout.js';
import { Badge, Bar, LaneName } from '../ui/marks.js';
import { Loaded, Notice } from '../ui/states.js';
import { duration, inWords, moment } from '../words/format.js';
import { STATE_TONES } from '../words/names.js';
import { plain } from '../words/plain.js';
import { reasonOf } from '../words/reasons.js';
import { MessageAction } from './actions.js';
import { ContentSample } from './content.js';
import { Conversation } from './conversation.js';
import { useExplanation } from './data.js';

export function MessagePage({ id }: { id: string }): VNode {
  const explanation = useExplanation(id);
  const { message, summary } = explanation.data ?? {};
  return (
    <Page
      title="Message"
      subject={message && `to ${message.to || 'an erased person'}`}
      back="messages"
      note={summary && plain(summary)}
      actions={
        message && (
          <div class="row">
            <Badge tone={STATE_TONES[message.state]} name={message.state} />
            <MessageAction message={message} />
          </div>
        )
      }
    >
      <Loaded from={explanation}>
        {(data) => (
          <>
            <Advice {...data} />
            <div class="grid">
              <div class="stack">
                <Waits {...data} />
                <Details {...data} />
              </div>
              <div class="stack">
                <Card title="Why it went this way" actions={<LaneName lane={data.message.lane} />}>
                  <p>
                    {data.whyLane} {data.whySlot}
                  </p>
                </Card>
                <Timeline {...data} />
                {data.message.to && <Conversation message={data.message} />}
              </div>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Advice({ message: { state, reason, tenant, from, lane } }: Explanation): VNode | null {
  if (state === 'queued') return <Trouble about={{ tenant, number: from, lane }} />;
  if (state !== 'failed' || !reason) return null;
  const { name, fix } = reasonOf(reason);
  return (
    <Notice tone="bad" title={`${name}.`}>
      {fix}
    </Notice>
  );
}

function Waits({ waits, waitedMs, message }: Explanation): VNode {
  return (
    <Card title="What it waited for">
      <p class="headline">
        {duration(waitedMs)} <small>{message.state === 'queued' ? 'so far' : 'in all'}</small>
      </p>
      {waits.map(({ reason, ms, text }) => (
        <div key={reason} class="stack tight">
          <p>{text}</p>
          <Bar parts={[{ name: inWords(reason), value: ms, color: message.lane }]} total={waitedMs} format={duration} />
        </div>
      ))}
    </Card>
  );
}

function Timeline({ timeline }: Explanation): VNode {
  const startMs = Date.parse(timeline[0]?.at ?? '');
  return (
    <Card title="Timeline">
      <ol class="timeline">
        {timeline.map(({ at, event, text }, index) => (
          <li key={at + event}>
            <div class="heading">
              <b>{inWords(event)}</b>
              <time class="muted small" dateTime={at} title={moment(at)}>
                {index === 0 ? moment(at) : `after ${duration(Math.max(0, Date.parse(at) - startMs))}`}
              </time>
            </div>
            <p class="muted">{plain(text)}</p>
          </li>
        ))}
      </ol>
    </Card>
  );
}

function Details({ message, content }: Explanation): VNode {
  const { id, tenant, from, campaign, providerId, expiresAt, metadata, pricing } = message;
  return (
    <Card title="Details">
      <ContentSample content={content} />
      <Facts
        of={{
          Id: <code>{id}</code>,
          Tenant: tenant,
          Number: from,
          Campaign: campaign && <a href={`#/campaigns/${campaign}`}>{campaign}</a>,
          'Provider’s id': providerId && <code>{providerId}</code>,
          Pricing: pricing && `${inWords(pricing.category)}, ${pricing.billable ? 'billable' : 'free'}`,
          Deadline: expiresAt && moment(expiresAt),
          Metadata: metadata !== null && metadata !== undefined && <code>{JSON.stringify(metadata)}</code>,
        }}
      />
    </Card>
  );
}
