import type { RowWrite } from '../../../store/database.js';
import type { Transaction } from '../../../store/transaction.js';

declare module '../../../store/notices.js' {
  interface FeatureNotices {
    outbox: { destination: string };
  }
}

const INSERT: RowWrite = {
  kind: 'insert',
  table: 'outbox',
  columns: {
    id: 'int',
    destination: 'text',
    due_at: 'int',
    tries: 'int',
    created_at: 'int',
    contact: 'text',
    body: 'text',
  },
};

/** Where a post goes: to a tenant's event URL, or to a URL that an app's webhooks are forwarded to. */
export type Destination = ['tenant', tenant: string] | ['forward', app: string, url: string];

/** Posts that commit together with the change that they report. */
export class Outgoing {
  private readonly posts: [destination: string, contact: string | null, body: string][] = [];

  /** `contact` is whose data it holds, so that it can be erased. */
  add(destination: Destination, body: string, contact?: string): void {
    this.posts.push([JSON.stringify(destination), contact ?? null, body]);
  }

  async write(tx: Transaction): Promise<void> {
    if (this.posts.length === 0) return;
    const ids = await tx.db.nextIds('outbox', this.posts.length);
    const rows = this.posts.map(([to, contact, body], index) => [
      ids[index] as number,
      to,
      tx.nowMs,
      0,
      tx.nowMs,
      contact,
      body,
    ]);
    await tx.db.write(INSERT, rows);
    for (const destination of new Set(this.posts.map(([to]) => to))) tx.announce({ kind: 'outbox', destination });
  }
}

export function wantsEvents(tx: Transaction, tenant: string): boolean {
  return tx.settings.tenants.get(tenant)?.events !== undefined;
}

export function emitEvent(tx: Transaction, tenant: string, type: string, data: unknown, contact?: string): void {
  if (!wantsEvents(tx, tenant)) return;
  const timestamp = new Date(tx.nowMs).toISOString();
  tx.collector(Outgoing).add(['tenant', tenant], JSON.stringify({ type, timestamp, data }), contact);
}
