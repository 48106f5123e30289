import { begin } from './begin.js';
import { campaigns } from './campaigns/index.js';
import { get as getEntry, list as listEntries, since, write } from './directory.js';
import { enqueue } from './enqueue.js';
import * as erase from './erase.js';
import { backlog, requestFronts } from './fronts.js';
import * as graph from './graph.js';
import { inbound, takeover } from './inbound.js';
import * as leases from './leases.js';
import { list } from './list.js';
import * as media from './media.js';
import { cancel, get, retry } from './messages.js';
import * as monitor from './monitor/index.js';
import * as node from './node.js';
import * as optOuts from './opt-outs.js';
import * as outbox from './outbox.js';
import { record, withdraw } from './record.js';
import { retention } from './retention/index.js';
import { sweep } from './sweep.js';
import * as webhooks from './webhooks.js';

/** All that the store can do. Each is written once, for SQLite and PostgreSQL alike. */
export const operations = {
  node,
  leases,
  messages: { enqueue, get, list, cancel, retry },
  dispatch: { backlog, requestFronts, begin, withdraw, record },
  conversations: { inbound, takeover },
  campaigns,
  webhooks,
  graph,
  optOuts,
  media,
  outbox,
  directory: { since, get: getEntry, list: listEntries, write },
  erase,
  retention,
  monitor,
  upkeep: { sweep },
};
