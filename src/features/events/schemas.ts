import { type Static, type TSchema, Type } from '@sinclair/typebox';
import { CAMPAIGN_EVENTS, MESSAGE_EVENTS } from '../../core/event-types.js';
import { CAMPAIGN_STATES } from '../../core/words.js';
import { Fields, Nullable, PAGE_FIELDS, TenantName, Time } from '../../schema/common.js';
import { Duration, oneOf, Timestamp } from '../../schema/scalars.js';
import { CampaignView } from '../campaigns/schemas.js';
import { OptOutEvent } from '../consent/schemas.js';
import { InboundEvent } from '../conversations/schemas.js';
import { MessageView } from '../messages/schemas.js';
import { TemplateEvent } from '../provider/schemas.js';

const CampaignEvent = Type.Object({
  id: Type.String(),
  name: CampaignView.properties.name,
  from: Type.String(),
  state: oneOf(CAMPAIGN_STATES),
  pause: CampaignView.properties.pause,
});

/** Something that a person should look at. It never holds a phone number or a message's text. */
export interface Alert {
  kind: string;
  message: string;
  [detail: string]: string | number | null;
}
const Alert = Type.Unsafe<Alert>(
  Type.Object({ kind: Type.String(), message: Type.String() }, { additionalProperties: true }),
);

const EventId = Type.String({ description: 'The same on every repeat. A POST of one event has it in `webhook-id`' });

function eventOf<const Types extends readonly string[], Data extends TSchema>(types: Types, data: Data) {
  return Type.Object({ id: EventId, type: oneOf(types), timestamp: Time, data });
}

/** Every kind of event, by the name that it has in the OpenAPI document. */
export const EVENTS = {
  MessageEvent: eventOf(MESSAGE_EVENTS, MessageView),
  CampaignEvent: eventOf(CAMPAIGN_EVENTS, CampaignEvent),
  InboundEvent: eventOf(['inbound'], InboundEvent),
  OptOutEvent: eventOf(['opt_out', 'opt_in'], OptOutEvent),
  TemplateEvent: eventOf(['template'], TemplateEvent),
  AlertEvent: eventOf(['alert'], Alert),
};

export const Event = Type.Union(Object.values(EVENTS));
type AnyEvent = Static<(typeof EVENTS)[keyof typeof EVENTS]>;

export type EventType = AnyEvent['type'];

type Narrowed<Each, Type> = Each extends { type: infer Types }
  ? Type extends Types
    ? Each & { type: Type }
    : never
  : never;

/** Any event, or one of the given types, as in `Event<'inbound'>`. Checking `type` tells what `data` is. */
export type Event<Type extends EventType = EventType> = Narrowed<AnyEvent, Type>;

const EventBatch = Type.Object({ type: oneOf(['batch']), data: Type.Array(Event) });

type WithoutId<Each> = Each extends unknown ? Omit<Each, 'id'> : never;

/** What is posted to a tenant's URL: one event or, with `events.batch`, several. */
export type PostedEvents = WithoutId<Event> | { type: 'batch'; data: Event[] };
export const PostedEvents = Type.Union([...Object.values(EVENTS).map((each) => Type.Omit(each, ['id'])), EventBatch]);

const Types = Type.Optional(
  Type.Union([Type.String({ maxLength: 1000 }), Type.Array(Type.String({ maxLength: 1000 }), { maxItems: 100 })], {
    description: 'Types, or starts of types that end in *. By default, all',
    expected: 'types of event, such as inbound,message.failed,campaign.*',
  }),
);

export const EventQuery = Fields({
  tenant: TenantName,
  cursor: PAGE_FIELDS.cursor,
  since: Type.Optional(
    Type.String({ ...Timestamp, description: 'Where to start without a cursor. By default, at the oldest' }),
  ),
  types: Types,
  limit: Type.Optional(Type.Integer({ minimum: 1, maximum: 500, default: 100 })),
  wait: Type.Optional(
    Type.String({ ...Duration, description: 'For how long to wait if there is no event yet: up to 60s' }),
  ),
});
export type EventQuery = Static<typeof EventQuery>;

export const EventPage = Type.Object({ data: Type.Array(Event), next: Type.String() });
export interface EventPage {
  data: Event[];
  /** The cursor of the next call. There is always one. */
  next: string;
}

export const ReplayRequest = Fields({
  tenant: TenantName,
  since: Timestamp,
  until: Type.Optional(Timestamp),
  types: Types,
});
export type ReplayRequest = Static<typeof ReplayRequest>;

export const DestinationStatus = Type.Object({
  kind: oneOf(['events', 'forward']),
  name: Type.String({ description: 'The tenant, or the app whose webhooks are forwarded' }),
  host: Nullable(Type.String({ description: 'Of its URL. Null while its events wait for one' })),
  backlog: Type.Integer(),
  oldestMs: Type.Integer({ description: 'For how long the oldest of the backlog has waited' }),
  dropped: Type.Integer({ description: 'How many were ever given up on' }),
  lastError: Nullable(Type.Object({ cause: Type.String(), at: Time })),
});
export type DestinationStatus = Static<typeof DestinationStatus>;
