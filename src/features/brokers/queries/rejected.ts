import { toPage } from '../../../core/collections.js';
import { isoTime } from '../../../core/time.js';
import type { Page } from '../../../schema/common.js';
import type { RowWrite } from '../../../store/database.js';
import { procedure } from '../../../store/procedure.js';
import { andEquals, inTexts, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import type { RejectedDelivery } from '../schemas.js';

export interface Rejection extends Omit<RejectedDelivery, 'at' | 'body'> {
  /** Keeps a redelivery from being listed twice. */
  digest: string | null;
  /** For erasure, if the body names one. */
  contact: string | null;
  body: Uint8Array;
}

const ADD: RowWrite = {
  kind: 'insert',
  table: 'rejected',
  columns: {
    id: 'int',
    at: 'int',
    tenant: 'text',
    broker: 'text',
    queue: 'text',
    message_id: 'text',
    digest: 'text',
    contact: 'text',
    code: 'text',
    cause: 'text',
    body: 'bytes',
  },
  onConflict: '(digest) DO NOTHING',
};

/** PostgreSQL refuses text with a NUL, which would block the queue behind it. */
const storable = (text: string | null): string | null => text?.replaceAll('\0', '\uFFFD') ?? null;

export const setAside = procedure(
  async ({ db, nowMs }, rejections: Rejection[]): Promise<void> => {
    const ids = await db.nextIds('rejected', rejections.length);
    const rows = rejections.map(({ tenant, broker, queue, messageId, digest, contact, code, cause, body }, index) => {
      const texts = [tenant, broker, queue, messageId, digest, contact, code, cause].map(storable);
      return [ids[index] as number, nowMs, ...texts, body];
    });
    await db.write(ADD, rows);
  },
  { background: true, owner: (rejections) => rejections[0]?.tenant },
);

type Row = Omit<Rejection, 'digest' | 'contact'> & { id: number; at: number };

export const listRejected = procedure(
  async ({ db }, { beforeId, limit }: { beforeId: number; limit: number }): Promise<Page<RejectedDelivery>> => {
    const rows =
      await db.all<Row>(sql`SELECT id, at, tenant, broker, queue, message_id AS "messageId", code, cause, body
      FROM rejected WHERE id < ${beforeId} ORDER BY id DESC LIMIT ${limit + 1}`);
    const viewOf = ({ id: _, at, body, ...rest }: Row) => ({
      at: isoTime(at),
      ...rest,
      body: Buffer.from(body).toString(),
    });
    return toPage(rows, limit, viewOf, ({ id }) => id);
  },
  { background: true },
);

export async function eraseRejected(
  { db }: Transaction,
  contacts: string[],
  tenant: string | undefined,
): Promise<void> {
  await db.run(sql`DELETE FROM rejected WHERE contact ${inTexts(contacts)} ${andEquals('tenant', tenant)}`);
}
