import type { AuditEntry } from '../../../features/audit/schemas.js';
import { Client } from '../client.js';
import type { DaemonOptions } from '../options.js';
import { time } from '../output/figures.js';
import { show } from '../output/print.js';
import { pageLines } from '../output/table.js';

export async function audit(options: DaemonOptions & { tenant?: string; limit: number }): Promise<void> {
  const { tenant, limit } = options;
  show(options, await new Client(options).list<AuditEntry>('/v1/audit', { tenant }, limit), (page) =>
    pageLines(page, 'entries', ['at', 'key', 'action', 'tenant', 'target', 'details'], (entry) => [
      time(entry.at),
      `${entry.key ?? '(the process)'}${entry.keyLabel ? ` (${entry.keyLabel})` : ''}`,
      entry.action,
      entry.tenant ?? '',
      entry.target ?? '',
      Object.entries(entry.details)
        .map(([name, value]) => `${name}=${value}`)
        .join(' '),
    ]),
  );
}
