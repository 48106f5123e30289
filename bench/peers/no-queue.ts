import { IN_FLIGHT, type PeerProgram } from '../compare/protocol.js';
import { expose } from '../harness/remote.js';
import { inParallel } from '../harness/time.js';
import { bulkMessage } from '../harness/traffic.js';
import { Work } from './work.js';

// The requests alone, with nothing stored.

let work: Work;

expose<PeerProgram>({
  async start({ baseUrl }) {
    work = new Work(baseUrl);
  },
  sendAll: ({ count, numbers }) => inParallel(IN_FLIGHT, count, (index) => work.post(bulkMessage(index, numbers))),
});
