import { addressOf } from '../../../core/message.js';
import { isoTime } from '../../../core/time.js';
import type { Page } from '../../../schema/common.js';
import type { RowWrite } from '../../../store/database.js';
import { procedure } from '../../../store/procedure.js';
import { People } from '../../conversations/queries/people.js';
import type { OptOut } from '../schemas.js';
import { digest } from './opt-outs.js';

const ADD: RowWrite = {
  kind: 'insert',
  table: 'opt_outs',
  columns: { number: 'text', hash: 'text', source: 'text', contact: 'text', active: 'int', at: 'int' },
  onConflict: 'DO NOTHING',
};

interface Contacts {
  number: string;
  contacts: string[];
}

export const add = procedure(
  async (tx, { number, contacts }: Contacts): Promise<void> => {
    await tx.db.write(
      ADD,
      contacts.map((contact) => [number, digest(tx, contact), 'api', contact, 1, tx.nowMs]),
    );
  },
  { background: true },
);

export const remove = procedure(
  async (tx, { number, contacts }: Contacts): Promise<void> => {
    const people = await People.load(tx, contacts);
    const aliases = contacts.flatMap((contact) => people.aliasesOf(tx.session.accountOf(number), contact));
    await tx.db.run(
      'DELETE FROM opt_outs WHERE number = ? AND hash IN :texts',
      number,
      aliases.map((alias) => digest(tx, alias)),
    );
  },
  { background: true },
);

export const list = procedure(
  async (tx, { number, cursor, limit }: { number: string; cursor: string; limit: number }): Promise<Page<OptOut>> => {
    const sql = `SELECT hash, MAX(contact), MIN(source), MIN(at) FROM opt_outs
      WHERE number = ? AND hash > ? AND active = 1 GROUP BY hash ORDER BY hash LIMIT ?`;
    const rows = await tx.db.tuples<[string, string | null, OptOut['source'], number]>(sql, number, cursor, limit + 1);
    const data = rows
      .slice(0, limit)
      .map(([, contact, source, atMs]) => ({ contact: contact && addressOf(contact), source, at: isoTime(atMs) }));
    return { data, next: rows.length > limit ? (rows[limit - 1]?.[0] ?? null) : null };
  },
  { background: true },
);
