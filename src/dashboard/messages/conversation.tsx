import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ConversationView } from '../../features/conversations/schemas.js';
import type { MessageView } from '../../features/messages/schemas.js';
import { withQuery } from '../data/api.js';
import { useResource } from '../data/resource.js';
import { Card } from '../ui/layout.js';
import { Loaded } from '../ui/states.js';
import { inWords, moment } from '../words/format.js';
import { ContentSample } from './content.js';

const EVERY_MS = 5000;

function standingOf({ windowClosesAt, optedOut }: ConversationView): string {
  const window = windowClosesAt
    ? `Any message can go until ${moment(windowClosesAt)}.`
    : 'The 24-hour window is closed, so only a template can go.';
  return optedOut ? `${window} This person has opted out.` : window;
}

export function Conversation({ message: { id, tenant, from, to } }: { message: MessageView }): VNode {
  const [cursor, setCursor] = useState<string | null>(null);
  const path = withQuery('v1/conversations', { tenant, from, to, limit: '20', cursor });
  const conversation = useResource<ConversationView>(path, () => EVERY_MS);
  const turnTo = (page: string | null, text: string): VNode => (
    <button type="button" class="quiet" onClick={() => setCursor(page)}>
      {text}
    </button>
  );
  return (
    <Card title="Conversation" note={conversation.data && standingOf(conversation.data)}>
      <Loaded from={conversation}>
        {({ data, next }) => (
          <>
            {next && turnTo(next, 'Earlier messages')}
            <ol class="conversation">
              {data.toReversed().map((entry) => (
                <li key={entry.id} class={entry.direction} aria-current={entry.id === id}>
                  <ContentSample content={entry.content} />
                  <small>
                    {entry.direction === 'in' ? (
                      (entry.profileName ?? 'The customer')
                    ) : (
                      <a href={`#/messages/${entry.id}`}>{inWords(entry.state)}</a>
                    )}
                    {` · ${moment(entry.at)}`}
                  </small>
                </li>
              ))}
            </ol>
            {cursor && turnTo(null, 'Latest messages')}
          </>
        )}
      </Loaded>
    </Card>
  );
}
