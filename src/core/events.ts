import type { Settings } from './settings.js';
import type { Lane } from './words.js';

/** Each lane of a destination is read and posted by itself, so none waits for another. */
export const EVENT_LANES = {
  /** Inbound messages, people's own opt-outs, alerts, and all that has no other lane. */
  first: 0,
  urgentStatuses: 1,
  bulkStatuses: 2,
  /** Kept for reading, but not of a type that the tenant wants posted. */
  unposted: 3,
  /** Opt-outs that were added or removed through the API, where one call can bring thousands. */
  optOutList: 4,
} as const;
export type EventLane = (typeof EVENT_LANES)[keyof typeof EVENT_LANES];

export const STATUS_LANES: EventLane[] = [EVENT_LANES.urgentStatuses, EVENT_LANES.bulkStatuses];

export function laneOfStatus(lane: Lane): EventLane {
  return lane === 'bulk' ? EVENT_LANES.bulkStatuses : EVENT_LANES.urgentStatuses;
}

/** One lane of one destination. Its events have rising positions. */
export interface FeedKey {
  /** A `Destination` as JSON. */
  destination: string;
  lane: EventLane;
}

export const feedName = ({ destination, lane }: FeedKey): string => `${destination}${lane}`;

/** Positions follow the clock, so a time can be looked up, and a restored store gives none out again. */
export const positionAt = (atMs: number): number => atMs * 1000;

/** A tenant's events, or a URL that an app's webhooks are forwarded to. */
export type Destination = [kind: 'tenant', tenant: string] | [kind: 'forward', app: string, url: string];

export const tenantDestination = (tenant: string): string => JSON.stringify(['tenant', tenant]);
export const forwardDestination = (app: string, url: string): string => JSON.stringify(['forward', app, url]);
export const parseDestination = (destination: string): Destination => JSON.parse(destination);

export function tenantOf(destination: string): string | undefined {
  const [kind, name] = parseDestination(destination);
  return kind === 'tenant' ? name : undefined;
}

/** How a destination is posted to. */
export type Target =
  | { kind: 'events'; url: string; secrets: string[]; batch: number | undefined }
  | { kind: 'forward'; url: string; appSecret: string };

/** Undefined while the settings have no URL for it. */
export function targetOf({ tenants, apps, numbers }: Settings, destination: string): Target | undefined {
  const [kind, name, url] = parseDestination(destination);
  if (kind === 'forward') {
    const app = apps.get(name);
    if (!app) return undefined;
    for (const { forward } of [app, ...numbers.values()])
      if (forward?.some((each) => each.url === url)) return { kind, url, appSecret: app.appSecret };
    return undefined;
  }
  const events = tenants.get(name)?.events;
  if (!events) return undefined;
  const secrets = events.previousSecret ? [events.secret, events.previousSecret] : [events.secret];
  return { kind: 'events', url: events.url, secrets, batch: events.batch };
}

/** A pattern is a type, or the start of one followed by `*`. No patterns match every type. */
export function matchesType(patterns: readonly string[] | undefined, type: string): boolean {
  return patterns?.some((each) => (each.endsWith('*') ? type.startsWith(each.slice(0, -1)) : each === type)) ?? true;
}

/** An event as a batch or a reader gets it. A POST of one event has the id in a header instead. */
export function withId(id: string, body: string): string {
  return `{"id":"${id}",${body.slice(1)}`;
}
