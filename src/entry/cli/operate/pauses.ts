import { FairlaneError } from '../../../core/refusal.js';
import type { PauseRequest, PauseView } from '../../../features/pauses/schemas.js';
import type { Status } from '../../../monitor/schemas/status.js';
import { Client, path } from '../client.js';
import type { DaemonOptions } from '../options.js';
import { time } from '../output/figures.js';
import { note, show } from '../output/print.js';
import { type Line, styled } from '../output/text.js';

export async function pause(options: DaemonOptions & PauseRequest): Promise<void> {
  const { tenant, number, lane, note } = options;
  const made = await new Client(options).post<PauseView>('/v1/pauses', { tenant, number, lane, note });
  show(options, made, ({ id, message }) => [message, `To end it: fairlane resume ${id}`]);
}

export async function resume(
  id: string | undefined,
  options: DaemonOptions & PauseRequest & { all?: boolean },
): Promise<void> {
  const client = new Client(options);
  const inForce = async (): Promise<PauseView[]> => (await client.get<{ data: PauseView[] }>('/v1/pauses')).data;
  const ids = id === undefined ? await chosen(client, await inForce(), options) : [id];
  const data: PauseView[] = [];
  for (const each of ids) data.push(await client.delete<PauseView>(path`/v1/pauses/${each}`));
  const left = await inForce();
  if (!options.json) note(...left.map(pauseLine));
  if (data.length === 0 && left.length > 0)
    throw new FairlaneError('not_found', 'No pause was ended. Name one by its id, or by the options that made it.');
  show(options, { data }, () => (data.length > 0 ? data.map(({ id }) => `Ended ${id}.`) : ['Nothing is paused.']));
}

/** Only those of exactly this scope: ending a general pause must not let someone's wrong batch go too. */
async function chosen(client: Client, pauses: PauseView[], options: PauseRequest & { all?: boolean }) {
  const { caller } = await client.get<Status>('/v1/status');
  const { tenant = caller.tenant, number = null, lane = null, all } = options;
  return pauses
    .filter(({ by }) => caller.admin || by !== 'admin')
    .filter((each) => all || (each.tenant === tenant && each.number === number && each.lane === lane))
    .map((each) => each.id);
}

export function pauseLine({ id, message, by, since, note }: PauseView): Line {
  return [styled('yellow', 'paused  '), `${message} ${id}, by the ${by} at ${time(since)}${note ? `: ${note}` : ''}`];
}
