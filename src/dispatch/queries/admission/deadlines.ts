import type { Verdict } from '../../../core/admission/verdict.js';
import { campaignVerdict, deadlineVerdict } from '../../../core/admission/verdict.js';
import { nodesAlive } from '../nodes.js';
import type { OpenGate } from './gate.js';

/** The message's deadline, or its campaign's state, deadline and send window. */
export const deadlines: OpenGate = async ({ nowMs }) => {
  const byStream = new Map<number, Verdict | undefined>();
  return {
    check({ message, campaign, stream }) {
      if (!campaign) return deadlineVerdict(message, nowMs);
      if (!byStream.has(stream.id)) byStream.set(stream.id, campaignVerdict(campaign, stream.timeZone, nowMs));
      return byStream.get(stream.id);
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
