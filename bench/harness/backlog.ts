import type { Fairlane } from './fairlane.js';
import type { Trial } from './scenario.js';

/** Queues bulk on the first number, has customers write in, and warms up the path that replies take. */
export async function prepareReplies({ scale }: Pick<Trial, 'scale'>, fairlane: Fairlane, backlog = 0): Promise<void> {
  await fairlane.run('openConversations');
  await fairlane.run('batches', { count: backlog, numbers: 1 });
  await fairlane.run('replies', { perSecond: 30, seconds: scale(3, 2) });
}
