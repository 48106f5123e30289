import { Queue, Worker } from 'bullmq';
import type { SendRequest } from 'fairlane';
import { Redis } from 'ioredis';
import type { Limiting, PriorityProgram } from '../compare/protocol.js';
import { expose } from '../harness/remote.js';
import { sendReplies } from '../harness/replies.js';
import { sendBatches } from '../harness/traffic.js';
import { Provider } from './work.js';

// The campaign's jobs have a priority and the replies have none, which in BullMQ puts the replies first.

let replies: Queue<SendRequest>;

expose<PriorityProgram>({
  async start({ serverUrl, baseUrl }, { limiter, replyQueue }, backlog) {
    const provider = new Provider(baseUrl);
    const open = (name: string, limits: Partial<Pick<Limiting, 'limiter'>>): Queue<SendRequest> => {
      const connect = (): Redis => new Redis(serverUrl, { maxRetriesPerRequest: null });
      const options = { connection: connect(), concurrency: 256, removeOnComplete: { count: 0 }, ...limits };
      new Worker<SendRequest>(name, ({ data }) => provider.post(data), options);
      return new Queue(name, { connection: connect() });
    };
    const campaign = open('campaign', { limiter });
    replies = replyQueue ? open('replies', {}) : campaign;
    await sendBatches({ count: backlog, numbers: 1 }, (batch) =>
      campaign.addBulk(batch.map((data) => ({ name: 'bulk', data, opts: { priority: 10 } }))),
    );
  },
  replies: (pace) => sendReplies((reply) => replies.add('reply', reply), pace),
});
