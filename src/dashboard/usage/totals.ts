import type { UsageRow } from '../../features/usage/schemas.js';

export type Total = Pick<UsageRow, 'messages' | 'billable'> & { name: string };

/** The largest first. */
export function totalsBy(field: 'tenant' | 'number' | 'category' | 'country', rows: UsageRow[]): Total[] {
  const totals = new Map<string, Total>();
  for (const row of rows) {
    const name = row[field] ?? '';
    const { messages = 0, billable = 0 } = totals.get(name) ?? {};
    totals.set(name, { name, messages: messages + row.messages, billable: billable + row.billable });
  }
  return [...totals.values()].sort((a, b) => b.messages - a.messages);
}
