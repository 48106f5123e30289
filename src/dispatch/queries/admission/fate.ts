import { campaignBlock, skipReasonOf } from '../../../core/campaign.js';
import { optedOutOf } from '../../../features/consent/queries/opt-outs.js';
import { nodesAlive } from '../nodes.js';
import type { OpenGate } from './gate.js';

/** The message's deadline, or its campaign's state, deadline and send window. */
export const deadlines: OpenGate = async ({ nowMs }) => {
  const blocks = new Map<number, ReturnType<typeof campaignBlock>>();
  return {
    check({ message, campaign, stream }) {
      if (!campaign)
        return nowMs >= (message.expiresAtMs ?? Infinity) ? { kind: 'skip', reason: 'expired' } : undefined;
      const reason = skipReasonOf(campaign, nowMs);
      if (reason) return { kind: 'skip', reason };
      if (!blocks.has(stream.id)) blocks.set(stream.id, campaignBlock(campaign, stream.timeZone, nowMs));
      const block = blocks.get(stream.id);
      return block && { kind: 'block', block };
    },
  };
};

/** A Graph caller whose node has died got no answer, and will send the message again itself. */
export const callers: OpenGate = async (tx, candidates) => {
  const { node } = tx.session;
  if (candidates.every(({ message }) => (message.details.caller?.node ?? node) === node)) return undefined;
  const alive = await nodesAlive(tx);
  return {
    check: ({ message }) =>
      alive.has(message.details.caller?.node ?? node) ? undefined : { kind: 'skip', reason: 'caller_timeout' },
  };
};

export const optOuts: OpenGate = async (tx, candidates) => {
  const rows = candidates.filter(({ campaign }) => campaign);
  const byNumber = new Map<string, Set<string>>();
  for (const name of new Set(rows.map(({ number }) => number.name))) {
    const contacts = rows.flatMap(({ number, aliases }) => (number.name === name ? aliases : []));
    byNumber.set(name, await optedOutOf(tx, name, contacts));
  }
  return {
    check: ({ campaign, number, aliases }) =>
      campaign && aliases.some((alias) => byNumber.get(number.name)?.has(alias))
        ? { kind: 'skip', reason: 'opted_out' }
        : undefined,
  };
};
