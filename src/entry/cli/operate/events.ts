import { setTimeout as sleep } from 'node:timers/promises';
import { FairlaneError } from '../../../core/refusal.js';
import type { Event, EventPage } from '../../../features/events/schemas.js';
import type { Status } from '../../../monitor/schemas/status.js';
import { Client } from '../client.js';
import type { DaemonOptions } from '../options.js';
import { count, time } from '../output/figures.js';
import { jsonLines, note, print, show } from '../output/print.js';
import { type Line, styled } from '../output/text.js';

const RETRY_MS = 1000;

interface EventOptions extends DaemonOptions {
  tenant?: string;
  types?: string;
  since?: string;
  until?: string;
}

/** Goes on from where it was after the daemon restarts. With `--json`, each event is one line. */
export async function tail(options: EventOptions): Promise<void> {
  const { tenant, types } = options;
  const client = new Client(options);
  // By the daemon's clock, which may not be this machine's.
  const since = options.since ?? (await client.get<Status>('/v1/status')).at;
  let cursor: string | undefined;
  let isAway = false;
  // Standard output stays open when its reader has gone, and only a write tells.
  process.stdout.once('error', () => process.exit());
  for (;;) {
    try {
      const query = cursor === undefined ? { since } : { cursor, wait: '25s' };
      const { data, next } = await client.get<EventPage>('/v1/events', { tenant, types, ...query });
      print(...data.flatMap((event): Line[] => (options.json ? jsonLines(event, 0) : [describe(event)])));
      [cursor, isAway] = [next, false];
    } catch (error) {
      if (!(error instanceof FairlaneError && error.retryable) || cursor === undefined) throw error;
      if (!isAway) note(`fairlane: ${error.message} Still trying.`);
      isAway = true;
      await sleep(RETRY_MS);
    }
  }
}

export async function replay(options: EventOptions): Promise<void> {
  const { tenant, types, since, until } = options;
  const client = new Client(options, { isPatient: true });
  show(options, await client.post<{ count: number }>('/v1/events/replay', { tenant, types, since, until }), (done) => [
    `Events to be posted again: ${count(done.count)}.`,
  ]);
}

/** The fields that say what an event is about, of whichever it has. */
const SHOWN = ['id', 'name', 'number', 'from', 'to', 'contact', 'status', 'reason', 'source', 'message'];

function describe({ timestamp, type, data }: Event): Line {
  const fields = data as Record<string, unknown>;
  const facts = SHOWN.map((field) => fields[field]).filter((value) => typeof value === 'string');
  return [styled('dim', time(timestamp)), '  ', styled('bold', type), `  ${facts.join('  ')}`];
}
