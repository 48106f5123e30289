import { createInterface } from 'node:readline/promises';
import { FairlaneError } from '../../../core/refusal.js';
import type { MessageFilter, MessageView } from '../../../features/messages/schemas.js';
import { Client } from '../client.js';
import type { DaemonOptions } from '../options.js';
import { count, time } from '../output/figures.js';
import { inLaneColour } from '../output/lanes.js';
import { show } from '../output/print.js';
import { pageLines } from '../output/table.js';

const DONE = { cancel: 'cancelled', retry: 'queued again' };

export async function list(options: DaemonOptions & MessageFilter & { limit: number }): Promise<void> {
  const { url: _url, key: _key, json: _json, limit, ...filter } = options;
  show(options, await new Client(options).list<MessageView>('/v1/messages', filter, limit), (page) =>
    pageLines(page, 'messages', ['id', 'created', 'tenant', 'from', 'to', 'lane', 'state', 'why'], (message) => {
      const { id, createdAt, tenant, from, to, lane, state, reason, waiting } = message;
      return [id, time(createdAt), tenant, from, to, inLaneColour(lane), state, reason ?? waiting?.reason ?? ''];
    }),
  );
}

export async function change(
  action: keyof typeof DONE,
  options: DaemonOptions & MessageFilter & { yes?: boolean },
): Promise<void> {
  const { url: _url, key: _key, json: _json, yes, dryRun = false, ...filter } = options;
  const client = new Client(options, { isPatient: true });
  const call = (dryRun: boolean) => client.post<{ count: number }>(`/v1/messages/${action}`, { ...filter, dryRun });
  if (!dryRun && !yes) {
    if (process.stdin.isTTY) {
      const { count: matching } = await call(true);
      if (matching === 0) return show(options, { count: 0 }, () => ['No messages match.']);
      await confirm(action, matching);
    } else if (Object.keys(filter).length === 0)
      throw new FairlaneError('invalid_request', `With no filter, this would ${action} everything. Add one, or --yes.`);
  }
  show(options, await call(dryRun), (result) => [
    `${messages(result.count)} ${dryRun ? 'would be ' : ''}${DONE[action]}.`,
  ]);
}

async function confirm(action: keyof typeof DONE, matching: number): Promise<void> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const ended = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const question = `${messages(matching)} will be ${DONE[action]}. Go on? [y/N] `;
  const answer = await Promise.race([terminal.question(question).catch(() => ''), ended]);
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new FairlaneError('conflict', 'Nothing was changed.');
}

function messages(amount: number): string {
  return `${count(amount)} message${amount === 1 ? '' : 's'}`;
}
