import type { Scenario } from '../harness/scenario.js';
import { callsByStore, customersByStore, lifeByStore } from './by-store.js';
import { campaigns } from './campaigns.js';
import { commands } from './commands.js';
import { dashboard } from './dashboard.js';
import { distantPostgres } from './distant-postgres.js';
import { idle } from './idle.js';
import { imports } from './imports.js';
import { inbound } from './inbound.js';
import { keyedBatches } from './keyed-batches.js';
import { kills } from './kills.js';
import { latency } from './latency.js';
import { lists } from './lists.js';
import { memory } from './memory.js';
import { neighbours } from './neighbours.js';
import { operator } from './operator.js';
import { outage } from './outage.js';
import { postgres } from './postgres.js';
import { quietReply } from './quiet-reply.js';
import { rabbitmq } from './rabbitmq.js';
import { replies, warmReplies } from './replies.js';
import { singles } from './singles.js';
import { slowCommits } from './slow-commits.js';
import { soak } from './soak.js';
import { statuses } from './statuses.js';
import { tenants } from './tenants.js';
import { throttle } from './throttle.js';
import { throughput } from './throughput.js';
import { tls } from './tls.js';
import { upgrade } from './upgrade.js';
import { upload } from './upload.js';
import { webhooks } from './webhooks.js';
import { writeAheadLog } from './write-ahead-log.js';

export const SCENARIOS: Record<string, Scenario> = {
  throughput,
  replies,
  'warm-replies': warmReplies,
  'slow-commits': slowCommits,
  singles,
  'keyed-batches': keyedBatches,
  statuses,
  webhooks,
  throttle,
  tls,
  latency,
  tenants,
  idle,
  upload,
  imports,
  memory,
  lists,
  commands,
  dashboard,
  inbound,
  campaigns,
  operator,
  'quiet-reply': quietReply,
  rabbitmq,
  postgres,
  'distant-postgres': distantPostgres,
  'life-by-store': lifeByStore,
  'customers-by-store': customersByStore,
  'calls-by-store': callsByStore,
  'write-ahead-log': writeAheadLog,
  upgrade,
  neighbours,
  outage,
  kills,
  soak,
};
